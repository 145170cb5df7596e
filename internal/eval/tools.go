package eval

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/llm"
)

// Tools measures whether a model picks the right tool, with the right arguments.
type Tools struct {
	Settings
	Cases   []cases.Case
	Menu    *Menu
	Compare *Menu // may be nil
}

// A Result is how a model did on one menu.
type Result struct {
	Label string `json:"label"`
	Score
	ToolAccuracy float64     `json:"tool_accuracy"` // whatever the arguments
	Chance       float64     `json:"chance"`
	Tools        int         `json:"tools"`
	MenuTokens   int         `json:"menu_tokens"`
	Usage        llm.Usage   `json:"tokens"`
	ByTool       []ToolScore `json:"by_tool"`    // worst first
	Confusions   []Confusion `json:"confusions"` // commonest first
	Misses       []Miss      `json:"misses"`
}

// A ToolScore covers the cases whose first right name is Tool; "" stands for no call.
type ToolScore struct {
	Tool     string  `json:"tool"`
	Cases    int     `json:"cases"`
	Right    int     `json:"right"`
	Answered int     `json:"answered"`
	Accuracy float64 `json:"accuracy"`
}

// A Confusion counts the times that one tool was picked in place of another; "" stands for no call.
type Confusion struct {
	Expected string `json:"expected"`
	Picked   string `json:"picked"`
	Count    int    `json:"count"`
}

// A Miss is a case that was not right in every run.
type Miss struct {
	Index  int        `json:"index"`
	Case   cases.Case `json:"case"`
	Trials []Trial    `json:"trials"` // by run
}

// A Comparison is the other menu's result.
type Comparison struct {
	Result
	Difference Difference `json:"difference"` // the main menu's accuracy, less this one's
}

// A ToolsReport is the outcome of eval tools.
type ToolsReport struct {
	Header
	Cases        int `json:"cases"`
	ModelWritten int `json:"model_written"`
	// CasesHash is equal for reports of the same cases, which can be paired through their misses.
	CasesHash string `json:"cases_hash"`
	Result
	Compare *Comparison `json:"compare,omitempty"`
}

// Summary implements Report.
func (r *ToolsReport) Summary() string {
	return fmt.Sprintf("%s right on %s", Percent(r.Accuracy), prose.Counted(r.Cases, "case"))
}

func (t Tools) menus() []*Menu {
	if t.Compare == nil {
		return []*Menu{t.Menu}
	}
	return []*Menu{t.Menu, t.Compare}
}

// Estimate counts the requests, and asks nothing.
func (t Tools) Estimate() (e Estimate) {
	for _, m := range t.menus() {
		turns, listed := 1, m.Tokens()
		if m.Search != nil {
			turns = 2 // a search, then the call
		}
		for _, c := range t.Cases {
			e.Requests += turns * t.Runs
			e.InputTokens += turns * t.Runs * (listed + t.caseTokens(c))
		}
	}
	return e
}

// Run measures. phase names the work in the session's progress.
func (t Tools) Run(ctx context.Context, s *Session, phase string) (*ToolsReport, error) {
	menus := t.menus()
	trials, err := s.measure(ctx, t.Settings, phase, t.Cases, len(menus), func(side, _ int) *Menu { return menus[side] })
	if err != nil {
		return nil, err
	}
	r := &ToolsReport{Header: t.Header(KindTools), Cases: len(t.Cases), CasesHash: digest(t.Cases), Result: resultOf(t.Menu, t.Cases, trials[0])}
	if t.Compare != nil {
		other := resultOf(t.Compare, t.Cases, trials[1])
		r.Compare = &Comparison{other, r.Minus(other.Score)}
	}
	r.noteFailures(trials...)
	for _, c := range t.Cases {
		if c.WrittenBy != "" {
			r.ModelWritten++
		}
	}
	if r.ModelWritten > 0 {
		r.Note("%d of the %d cases are model-written, and may be easier than real requests, or mislabelled.", r.ModelWritten, r.Cases)
	}
	return r, nil
}

func resultOf(m *Menu, all []cases.Case, trials [][]Trial) Result {
	r := Result{
		Label: m.Label, Score: scoreOf(trials, isRight), ToolAccuracy: scoreOf(trials, hasRightTool).Accuracy,
		Tools: len(m.Tools()), MenuTokens: m.Tokens(), Usage: usageOf(trials), Misses: []Miss{},
		ByTool: byTool(all, trials), Confusions: confusions(all, trials),
	}
	for i, c := range all {
		r.Chance += min(float64(len(c.Tools))/float64(max(r.Tools, 1)), 1) / float64(len(all))
		if slices.ContainsFunc(trials[i], func(t Trial) bool { return !isRight(t) }) {
			r.Misses = append(r.Misses, Miss{i, c, trials[i]})
		}
	}
	return r
}

func byTool(all []cases.Case, trials [][]Trial) []ToolScore {
	scores := map[string]ToolScore{}
	for i, c := range all {
		s := scores[c.Expected()]
		s.Tool, s.Cases = c.Expected(), s.Cases+1
		for _, trial := range trials[i] {
			if trial.Outcome != Failed {
				s.Answered++
			}
			if isRight(trial) {
				s.Right++
			}
		}
		s.Accuracy = float64(s.Right) / float64(max(s.Answered, 1))
		scores[s.Tool] = s
	}
	maps.DeleteFunc(scores, func(_ string, s ToolScore) bool { return s.Answered == 0 })
	return slices.SortedFunc(maps.Values(scores), func(a, b ToolScore) int {
		return cmp.Or(cmp.Compare(a.Accuracy, b.Accuracy), cmp.Compare(a.Tool, b.Tool))
	})
}

func confusions(all []cases.Case, trials [][]Trial) []Confusion {
	counts := map[[2]string]int{}
	for i, c := range all {
		for _, trial := range trials[i] {
			if trial.Outcome != Failed && !hasRightTool(trial) {
				counts[[2]string{c.Expected(), trial.Picked}]++
			}
		}
	}
	found := []Confusion{}
	for pair, count := range counts {
		found = append(found, Confusion{pair[0], pair[1], count})
	}
	slices.SortFunc(found, func(a, b Confusion) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Expected, b.Expected), cmp.Compare(a.Picked, b.Picked))
	})
	return found
}
