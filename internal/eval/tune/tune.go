// Package tune finds descriptions on which a model picks the right tool more often.
//
// It scores the whole menu, never one tool's share of the calls, and charges for
// length. It changes nothing: its outcome is a list of edits to the config.
package tune

import (
	"context"
	"fmt"

	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/eval/wording"
	"github.com/maitre-mcp/maitre/internal/llm"
)

const (
	// lengthPenalty is the accuracy that doubling the menu's tokens must earn: a point for each tenth.
	lengthPenalty = 0.1
	// toolsPerRound bounds the rewrites that are measured together.
	toolsPerRound = 6
	// maxRewrites is how often one tool may go to the writer.
	maxRewrites = 3
	fewestCases = 2 // on each side of the split
)

// A Tuner closes the loop: measure, have the worst descriptions rewritten, measure again.
type Tuner struct {
	eval.Settings
	Subject Subject
	Writer  *llm.Client
	Cases   []cases.Case
	Holdout float64 // the share of cases that only the final measurement sees
	Rounds  int
	Budget  int // requests to the model and the writer together
}

// A Round is one wording that was measured on the seen cases.
type Round struct {
	Name       string   `json:"name"`
	Tools      []string `json:"tools"` // those that it changed
	Accuracy   float64  `json:"accuracy"`
	MenuTokens int      `json:"menu_tokens"`
	Kept       bool     `json:"kept"`
}

// requests returns what it takes to measure one menu on some cases.
func (t Tuner) requests(m *eval.Menu, on []cases.Case) eval.Estimate {
	return eval.Tools{Settings: t.Settings, Cases: on, Menu: m}.Estimate()
}

// Estimate returns the most that a run would ask, or says why the budget or the cases allow no run.
func (t Tuner) Estimate(m *eval.Menu) (e eval.Estimate, err error) {
	seen, unseen := split(t.Cases, t.Holdout, t.Seed)
	if min(len(seen), len(unseen)) < fewestCases {
		return e, fmt.Errorf("%d cases are too few to tune on some and judge on others; write several for each tool, or use --generate", len(t.Cases))
	}
	each, final := t.requests(m, seen), t.requests(m, unseen)
	if least := 2*each.Requests + 2*final.Requests + wording.Tries; t.Budget < least {
		return e, fmt.Errorf("a budget of %d requests cannot try even one wording on these cases; give --budget %d or more", t.Budget, least)
	}
	measures := min(2+2*t.Rounds, (t.Budget-2*final.Requests)/each.Requests)
	e = eval.Estimate{Requests: measures*each.Requests + 2*final.Requests, InputTokens: measures*each.InputTokens + 2*final.InputTokens}
	e.WriterRequests = min(t.Rounds*toolsPerRound, t.Budget-e.Requests)
	return e, nil
}

// Run searches on the seen cases, then judges its best wording once on the unseen ones.
func (t Tuner) Run(ctx context.Context, session *eval.Session) (*Report, error) {
	s := &search{Tuner: t, session: session, asked: map[string]int{}, rejected: map[string][]string{}, written: map[string]bool{}}
	s.seen, s.unseen = split(t.Cases, t.Holdout, t.Seed)
	s.report = &Report{Header: t.Header(eval.KindTune), Writer: t.Writer.Config().Model, SeenCases: len(s.seen), Proposals: []Proposal{}}
	if err := s.begin(ctx); err != nil {
		return nil, err
	}
	for round := 1; round <= t.Rounds && s.canMeasure(wording.Tries); round++ {
		worst := s.worst()
		if len(worst) == 0 {
			break
		}
		if err := s.round(ctx, fmt.Sprintf("round %d", round), worst); err != nil {
			return nil, err
		}
	}
	return s.report, s.judge(ctx)
}
