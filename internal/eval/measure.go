package eval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/maitre-mcp/maitre/internal/cases"
	"github.com/maitre-mcp/maitre/internal/model"
	"github.com/maitre-mcp/maitre/internal/tokens"
)

// Kinds of report.
const (
	KindTools = "tools"
	KindBias  = "bias"
	KindTune  = "tune"
)

// A Header is what every report has.
type Header struct {
	ID        string    `json:"id"` // set when it is stored
	Kind      string    `json:"kind"`
	Time      time.Time `json:"time"`
	Model     string    `json:"model"`    // its name in the config
	ModelID   string    `json:"model_id"` // and at its API
	Source    string    `json:"source"`   // where the cases came from
	Profile   string    `json:"profile,omitempty"`
	Runs      int       `json:"runs"`
	NamesOnly bool      `json:"names_only,omitempty"`
	HasSystem bool      `json:"has_system,omitempty"` // a system prompt was sent
	Seed      int64     `json:"seed"`
	Notes     []string  `json:"notes"` // what a reader should know before trusting the figures
}

// A Report is the outcome of eval or tune.
type Report interface {
	Head() *Header
	// Summary is its outcome in a line.
	Summary() string
}

// Head returns h, so that a struct which embeds one is a Report.
func (h *Header) Head() *Header { return h }

// Note adds to the notes.
func (h *Header) Note(format string, args ...any) {
	h.Notes = append(h.Notes, fmt.Sprintf(format, args...))
}

// Header starts a report.
func (s Settings) Header(kind string) Header {
	h := Header{Kind: kind, Time: time.Now().UTC().Truncate(time.Second), Runs: s.Runs, Seed: s.Seed, Notes: []string{}}
	h.NamesOnly, h.HasSystem = s.NamesOnly, s.System != ""
	if s.Model != nil {
		h.Model, h.ModelID = s.Model.Config().Name, s.Model.Config().Model
	}
	return h
}

// An Estimate is what a run would cost. A writer may need more tries, and a search more turns.
type Estimate struct {
	Requests       int `json:"requests"`
	WriterRequests int `json:"writer_requests"`
	InputTokens    int `json:"input_tokens"` // of the requests to the model, in o200k
}

func (s Settings) requestTokens(m *Menu, c cases.Case) int {
	return m.Tokens() + s.caseTokens(c)
}

func (s Settings) caseTokens(c cases.Case) int {
	n := tokens.Count(s.System) + tokens.Count(c.Query)
	for _, message := range c.Messages {
		n += tokens.Count(string(message))
	}
	return n
}

// measure tries every case on each side's menu, and returns the trials by side, case and run.
func (s *Session) measure(ctx context.Context, settings Settings, phase string, all []cases.Case, sides int, menuOf func(side, i int) *Menu) ([][][]Trial, error) {
	trials := make([][][]Trial, sides)
	for side := range trials {
		trials[side] = make([][]Trial, len(all))
		for i := range all {
			trials[side][i] = make([]Trial, settings.Runs)
		}
	}
	perRun := sides * len(all)
	err := s.Each(ctx, settings.Model, phase, settings.Runs*perRun, func(ctx context.Context, n int) (err error) {
		// Requests that begin alike follow each other, for the sake of a server's prompt cache.
		run, i, side := n/perRun, n%perRun/sides, n%sides
		if settings.OrderByRun && menuOf(0, 0) == menuOf(0, len(all)-1) {
			i, side = n%len(all), n%perRun/len(all)
		}
		trials[side][i][run], err = s.try(ctx, settings, menuOf(side, i), all[i], run)
		return err
	})
	for _, side := range trials {
		if err == nil && scoreOf(side, isRight).Answered == 0 {
			err = errors.New("no request was answered: " + side[0][0].Text)
		}
	}
	return trials, err
}

func eachTrial(sides [][][]Trial, visit func(Trial)) {
	for _, side := range sides {
		for _, runs := range side {
			for _, trial := range runs {
				visit(trial)
			}
		}
	}
}

func usageOf(sides ...[][]Trial) (usage model.Usage) {
	eachTrial(sides, func(t Trial) { usage.Add(t.usage) })
	return usage
}

func (h *Header) noteFailures(sides ...[][]Trial) {
	failed, all, reason := 0, 0, ""
	eachTrial(sides, func(t Trial) {
		if all++; t.Outcome == Failed {
			failed, reason = failed+1, t.Text
		}
	})
	if failed > 0 {
		h.Note("%d of %d requests failed and are not scored; the same command asks only for those again. The last: %s", failed, all, reason)
	}
}
