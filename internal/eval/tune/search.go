package tune

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/eval/wording"
	"github.com/maitre-mcp/maitre/internal/llm"
)

// A candidate is a wording, and how it did.
type candidate struct {
	wordings Wordings
	menu     *eval.Menu
	tokens   int
	result   eval.Result
}

// A search is one run of a Tuner.
type search struct {
	Tuner
	session        *eval.Session
	seen, unseen   []cases.Case
	original, best *candidate
	left           int                 // of the budget, less what the final measurement needs
	asked          map[string]int      // how often each tool went to the writer
	rejected       map[string][]string // each tool's rewrites that did not help
	written        map[string]bool     // the texts that are the writer's
	report         *Report
}

// begin measures the original, then the menu levelled by rule, which costs no writer and is shorter.
func (s *search) begin(ctx context.Context) error {
	m, err := s.Subject.Menu(ctx, nil)
	if err != nil {
		return err
	}
	if _, err := s.Estimate(m); err != nil {
		return err
	}
	s.original = &candidate{wordings: Wordings{}, menu: m, tokens: cost(m)}
	s.best, s.left = s.original, s.Budget-2*s.requests(m, s.unseen).Requests
	if err := s.measure(ctx, "original", s.original); err != nil {
		return err
	}
	s.report.Rounds = []Round{{"original", []string{}, s.original.result.Accuracy, s.original.tokens, true}}
	levelled := Wordings{}
	for i, texts := range wording.Level(m.Tools()) {
		levelled[m.Tools()[i].Get("name").Text()] = texts.Texts
	}
	// A budget with room for only one more wording goes to the writer.
	if len(s.original.result.Misses) == 0 || !s.canMeasure(s.requests(m, s.seen).Requests+wording.Tries) {
		return nil
	}
	_, err = s.attempt(ctx, "levelled", levelled)
	return err
}

// canMeasure reports whether the budget has room for one more wording, and this many requests besides.
func (s *search) canMeasure(besides int) bool {
	return s.left >= s.requests(s.original.menu, s.seen).Requests+besides
}

func (s *search) measure(ctx context.Context, name string, c *candidate) error {
	s.left -= s.requests(c.menu, s.seen).Requests
	report, err := eval.Tools{Settings: s.Settings, Cases: s.seen, Menu: c.menu}.Run(ctx, s.session, name)
	if err == nil {
		c.result = report.Result
	}
	return err
}

// attempt measures the best wording with some changes, and keeps them if they pay. It returns nil if they change nothing.
func (s *search) attempt(ctx context.Context, name string, changes Wordings) (*candidate, error) {
	round := Round{Name: name}
	for _, p := range propose(s.Subject, s.best.menu.Source, changes) {
		round.Tools = append(round.Tools, p.Tool)
	}
	if round.Tools == nil {
		return nil, nil
	}
	c := &candidate{wordings: maps.Clone(s.best.wordings)}
	maps.Copy(c.wordings, changes)
	var err error
	if c.menu, err = s.Subject.Menu(ctx, Edits(propose(s.Subject, s.original.menu.Source, c.wordings))); err != nil {
		return nil, err
	}
	c.tokens = cost(c.menu)
	if err := s.measure(ctx, name, c); err != nil {
		return nil, err
	}
	gain := c.result.Minus(s.best.result.Score).Mean - s.penalty(c) + s.penalty(s.best)
	round.Accuracy, round.MenuTokens, round.Kept = c.result.Accuracy, c.tokens, gain > 1e-9 || gain > -1e-9 && c.tokens < s.best.tokens
	s.report.Rounds = append(s.report.Rounds, round)
	if round.Kept {
		s.best = c
	}
	return c, nil
}

// penalty is what a wording's growth costs in accuracy. Shrinking earns nothing, or silence would pay.
func (s *search) penalty(c *candidate) float64 {
	return lengthPenalty * max(float64(c.tokens)/float64(s.original.tokens)-1, 0)
}

// worst returns the toolFailures to mend next. A tool that the writer has had before waits for others.
func (s *search) worst() []*toolFailure {
	all := slices.DeleteFunc(toolFailures(s.best.result, s.best.menu), func(t *toolFailure) bool { return s.asked[t.tool] >= maxRewrites })
	slices.SortStableFunc(all, func(a, b *toolFailure) int {
		return b.weight()*(1+s.asked[a.tool]) - a.weight()*(1+s.asked[b.tool])
	})
	return all[:min(len(all), toolsPerRound)]
}

// round tries all its rewrites together. If they do not pay, it tries those that helped where they had a part.
func (s *search) round(ctx context.Context, name string, worst []*toolFailure) error {
	changes, err := s.rewriteAll(ctx, name, worst)
	if err != nil {
		return err
	}
	before := s.best
	tried, err := s.attempt(ctx, name, changes)
	if tried != nil && tried != s.best && s.canMeasure(0) {
		part := maps.Clone(changes)
		maps.DeleteFunc(part, func(tool string, _ wording.Texts) bool { return s.credit(tool, before, tried) <= 0 })
		if len(part) < len(changes) {
			_, err = s.attempt(ctx, name+", in part", part)
		}
	}
	for tool, texts := range changes {
		if s.best.wordings[tool].Description != texts.Description {
			s.rejected[tool] = append(s.rejected[tool], texts.Description)
		}
	}
	return err
}

func (s *search) rewriteAll(ctx context.Context, name string, worst []*toolFailure) (Wordings, error) {
	spare := s.left - s.requests(s.original.menu, s.seen).Requests
	worst = worst[:min(len(worst), spare/wording.Tries)]
	texts, spent := make([]string, len(worst)), make([]int, len(worst))
	err := s.session.Each(ctx, s.Writer, name+", writing", len(worst), func(ctx context.Context, i int) (err error) {
		counted := func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
			spent[i]++
			return s.session.Writer(s.Writer)(ctx, request)
		}
		texts[i], err = rewrite(ctx, counted, worst[i], s.best.menu, s.rejected[worst[i].tool], s.seen)
		return err
	})
	changes := Wordings{}
	for i, t := range worst {
		s.left -= spent[i]
		s.asked[t.tool]++
		if texts[i] != "" {
			changes[t.tool], s.written[texts[i]] = wording.Texts{Description: texts[i], Params: s.best.wordings[t.tool].Params}, true
		}
	}
	return changes, err
}

// credit adds up the change on the cases that are meant for a tool, or that it took under either wording.
func (s *search) credit(tool string, before, after *candidate) (sum float64) {
	took := map[int]bool{}
	for _, miss := range slices.Concat(before.result.Misses, after.result.Misses) {
		took[miss.Index] = took[miss.Index] || slices.ContainsFunc(miss.Trials, func(t eval.Trial) bool { return t.Picked == tool })
	}
	for i, c := range s.seen {
		change := after.result.Of(i) - before.result.Of(i)
		if answered := !math.IsNaN(change); answered && (took[i] || slices.Contains(c.Tools, tool)) {
			sum += change
		}
	}
	return sum
}
