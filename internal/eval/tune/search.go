package tune

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// A search is one run of a Tuner. It keeps the best menu so far.
type search struct {
	Tuner
	session              *eval.Session
	seen, sample, unseen []cases.Case // the sample is the start of seen
	perCase              int          // the requests that measuring one case is reckoned at
	original, best       *candidate
	kept                 []*candidate    // each that has been the best
	tried                map[string]bool // by the keys of changes
	drafts               map[string][]draft
	keywords             map[string][]keyword
	report               *Report
}

// newSearch measures the original menu on the sample.
func newSearch(ctx context.Context, t Tuner, session *eval.Session) (*search, error) {
	m, err := t.Subject.Menu(ctx, nil)
	if err != nil {
		return nil, err
	}
	if _, err := t.Estimate(m); err != nil {
		return nil, err
	}
	s := &search{Tuner: t, session: session, tried: map[string]bool{}, drafts: map[string][]draft{}}
	s.seen, s.unseen = split(t.Cases, t.Holdout, t.Seed)
	// A file is often sorted by tool, and any start of the seen cases must be a fair sample.
	rand.New(rand.NewPCG(uint64(t.Seed), 1)).Shuffle(len(s.seen), func(i, j int) { s.seen[i], s.seen[j] = s.seen[j], s.seen[i] })
	s.sample, s.perCase = t.sampleOf(m, s.seen, s.unseen), t.requests(m, s.seen[:1]).Requests
	s.report = &Report{Header: t.Header(eval.KindTune), Writer: eval.LevelledBy(t.Writer), SeenCases: len(s.seen), Proposals: []Proposal{}}
	s.original = &candidate{menu: m, tokens: cost(m), trials: make([][]eval.Trial, len(s.sample))}
	s.best, s.kept, s.keywords = s.original, []*candidate{s.original}, keywordsOf(m, s.seen)
	if err := s.ask(ctx, "original", s.original, s.indexes(everyCase)); err != nil {
		return nil, err
	}
	s.best.result = eval.ResultOf(m, s.sample, s.best.trials)
	if s.best.result.Answered == 0 {
		return nil, errors.New("no request was answered: " + s.best.trials[0][0].Text)
	}
	s.record(Round{Name: "original", Kept: true}, s.original, nil)
	return s, nil
}

// tools returns the names of those that a model can reach, in the best menu's order.
func (s *search) tools() []string {
	return inOrder(toolNames(s.original.menu.Source), s.best.changes.of(LeverOrder, "").last().list)
}

// toolNames returns the names of the tools that a model can reach.
func toolNames(m *menu.Menu) (names []string) {
	for _, tool := range menu.ForModels(m.Tools) {
		names = append(names, tool.Name)
	}
	return names
}

// expected returns the tool that a case is meant for.
func (s *search) expected(c cases.Case) string { return s.original.menu.NameOf(c.Expected()) }

func (s *search) indexes(keep func(i int) bool) (indexes []int) {
	for i := range s.sample {
		if keep(i) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// left returns what remains of the budget, less what the final measurement needs.
func (s *search) left() int {
	return s.Budget - s.session.Count() - 2*len(s.unseen)*s.perCase
}

// spare returns what would be left after one more pass over the sample.
func (s *search) spare() int { return s.left() - len(s.sample)*s.perCase }

// build returns the best menu with more changes.
func (s *search) build(ctx context.Context, more changes) (*candidate, error) {
	c := &candidate{changes: slices.Concat(s.best.changes, more), trials: make([][]eval.Trial, len(s.sample))}
	var err error
	if c.menu, err = s.menuWith(ctx, c.changes); err != nil {
		return nil, err
	}
	for _, tool := range s.original.menu.Source.Tools {
		if c.menu.Source.Tool(c.changes.nameOf(tool.Name)) == nil {
			return nil, fmt.Errorf("%s has left the menu during the run; run the same command to resume", tool.Name)
		}
	}
	c.tokens = cost(c.menu)
	return c, nil
}

func (s *search) menuWith(ctx context.Context, all changes) (*eval.Menu, error) {
	return s.Subject.Menu(ctx, Edits(all.proposals(s.Subject, s.original.menu.Source)))
}

// ask measures a candidate on some of the sample. What it has answered before costs nothing.
func (s *search) ask(ctx context.Context, phase string, c *candidate, indexes []int) error {
	indexes = slices.DeleteFunc(slices.Clone(indexes), func(i int) bool { return c.trials[i] != nil })
	some := make([]cases.Case, len(indexes))
	for n, i := range indexes {
		some[n] = s.sample[i]
	}
	trials, err := s.session.Trials(ctx, s.Settings, phase, c.menu, some)
	for n, i := range indexes {
		c.trials[i] = trials[n]
	}
	return err
}

// record adds a candidate to the report, before it becomes the best.
func (s *search) record(round Round, c *candidate, more changes) {
	asked := slices.DeleteFunc(slices.Clone(c.trials), func(runs []eval.Trial) bool { return runs == nil })
	result := c.against(s.best, everyCase)
	round.Cases, round.Accuracy, round.MenuTokens = len(asked), eval.ScoreOf(asked).Accuracy, c.tokens
	round.Won, round.Lost, round.Tools = len(result.won), len(result.lost), []string{}
	for _, change := range more {
		if change.tool != "" {
			round.Tools = append(round.Tools, change.tool)
		}
	}
	s.report.Rounds = append(s.report.Rounds, round)
	s.session.Tell(round.String())
}

// penalty is what a menu's growth costs in accuracy. Shrinking earns nothing, or silence would pay.
func (s *search) penalty(c *candidate) float64 {
	return lengthPenalty * max(float64(c.tokens)/float64(s.original.tokens)-1, 0)
}
