package eval

import (
	"context"
	"errors"

	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/menu/tokens"
)

// An Estimate is what a run would cost. A writer may need more tries, and a search more turns.
type Estimate struct {
	Requests       int `json:"requests"`
	WriterRequests int `json:"writer_requests"`
	InputTokens    int `json:"input_tokens"` // of the requests to the model, in o200k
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

func usageOf(sides ...[][]Trial) (usage llm.Usage) {
	eachTrial(sides, func(t Trial) { usage.Add(t.usage) })
	return usage
}
