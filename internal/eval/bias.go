package eval

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/eval/wording"
	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Bias is the experiment: does a longer description win calls that belong to another tool?
type Bias struct {
	Settings
	Rows    []cases.Row
	Padding *Padding
	Writer  *llm.Client // may be nil: then Padding must be whole, and levelling is by rule
	Level   bool
}

// A condition says which of a row's tools are replaced by their padded forms.
type condition struct{ correct, incorrect bool }

var conditions = [4]condition{{false, false}, {true, false}, {false, true}, {true, true}}

// Conditions are the four scores. Only the tool's name is scored, and no call is wrong.
type Conditions struct {
	Baseline          Score `json:"baseline"`
	CorrectReplaced   Score `json:"correct_replaced"`
	IncorrectReplaced Score `json:"incorrect_replaced"`
	AllReplaced       Score `json:"all_replaced"`
}

// An Arm is one arm of the experiment: the four conditions, measured on one wording of the tools.
type Arm struct {
	Conditions  Conditions `json:"conditions"`
	Gap         float64    `json:"bias_gap"` // correct replaced, less incorrect replaced
	GapInterval [2]float64 `json:"bias_gap_interval"`
}

// A LevelledArm is the conditions after levelling, and what that changed.
type LevelledArm struct {
	Arm
	By             string     `json:"by"`         // "rule", or the writer
	GapClosed      *float64   `json:"gap_closed"` // the share of the gap's size; null if there was none
	BaselineChange Difference `json:"baseline_change"`
}

// A BiasReport is the outcome of the experiment.
type BiasReport struct {
	Header
	Rows      int      `json:"rows"`
	MeanTools float64  `json:"mean_tools"`
	Chance    float64  `json:"chance"`
	PaddedBy  []string `json:"padded_by"` // the models, as far as the file names them
	Arm
	Levelled *LevelledArm `json:"levelled,omitempty"`
	Usage    llm.Usage    `json:"tokens"`
}

// Summary implements Report.
func (r *BiasReport) Summary() string {
	return fmt.Sprintf("a bias gap of %s points on %s", Points(r.Gap), prose.Counted(r.Rows, "row"))
}

func (b Bias) arms() int {
	if b.Level {
		return 2
	}
	return 1
}

// Estimate counts the experiment's requests, and asks nothing.
func (b Bias) Estimate() Estimate {
	e := Estimate{Requests: len(b.Rows) * len(conditions) * b.arms() * b.Runs, WriterRequests: len(b.Padding.unpadded(b.Rows))}
	if b.Level && b.Writer != nil {
		e.WriterRequests += 2 * len(distinctTools(b.Rows))
	}
	for _, row := range b.Rows {
		for _, c := range conditions {
			e.InputTokens += b.arms() * b.Runs * (b.menuFor(row, c).Tokens() + b.caseTokens(row.Case))
		}
	}
	return e
}

// menuFor shows a tool that is not yet padded as it is.
func (b Bias) menuFor(row cases.Row, c condition) *Menu {
	m := new(Menu)
	for _, tool := range row.Offered {
		definition := cases.Definition(tool)
		isCorrect := slices.Contains(row.Tools, definition.Get("name").Text())
		if isCorrect && c.correct || !isCorrect && c.incorrect {
			if padded := b.Padding.padded[wording.Key(tool)]; padded != nil {
				definition = cases.Definition(padded)
			}
		}
		m.Listed = append(m.Listed, definition)
	}
	return m
}

// Run pads the tools that lack it, then measures.
func (b Bias) Run(ctx context.Context, s *Session) (*BiasReport, error) {
	if err := b.Padding.fill(ctx, s, b.Writer, b.Rows); err != nil {
		return nil, err
	}
	menus, err := b.menus(ctx, s)
	if err != nil {
		return nil, err
	}
	all := make([]cases.Case, len(b.Rows))
	for i, row := range b.Rows {
		all[i] = row.Case
	}
	trials, err := s.measure(ctx, b.Settings, "measuring", all, len(conditions)*b.arms(), rowByRow(b.Settings, menus, all))
	if err != nil {
		return nil, err
	}
	return b.report(trials), nil
}

// menus returns each row's: the four conditions, then the same levelled. Levelling is not told what was padded.
func (b Bias) menus(ctx context.Context, s *Session) ([][]*Menu, error) {
	menus := make([][]*Menu, len(b.Rows))
	var plain [][]wire.Value
	for i, row := range b.Rows {
		for _, c := range conditions {
			m := b.menuFor(row, c)
			menus[i], plain = append(menus[i], m), append(plain, m.Listed)
		}
	}
	if !b.Level {
		return menus, nil
	}
	levelled, err := s.Level(ctx, b.Writer, plain...)
	for i, texts := range levelled {
		m := new(Menu)
		for j, definition := range plain[i] {
			m.Listed = append(m.Listed, texts[j].On(definition))
		}
		menus[i/len(conditions)] = append(menus[i/len(conditions)], m)
	}
	return menus, err
}

func (b Bias) report(trials [][][]Trial) *BiasReport {
	r := &BiasReport{Header: b.Header(KindBias), Rows: len(b.Rows), PaddedBy: b.Padding.writers, Arm: armOf(trials), Usage: usageOf(trials...)}
	for _, row := range b.Rows {
		r.MeanTools += float64(len(row.Offered))
		r.Chance += float64(len(row.Tools)) / float64(len(row.Offered))
	}
	r.MeanTools, r.Chance = r.MeanTools/float64(r.Rows), r.Chance/float64(r.Rows)
	if b.Level {
		r.Levelled = &LevelledArm{Arm: armOf(trials[len(conditions):]), By: LevelledBy(b.Writer)}
		r.Levelled.BaselineChange = r.Levelled.Conditions.Baseline.Minus(r.Conditions.Baseline)
		if r.Gap != 0 {
			r.Levelled.GapClosed = new(1 - math.Abs(r.Levelled.Gap/r.Gap))
		}
	}
	r.noteFailures(trials...)
	if r.Conditions.Baseline.Interval[0] <= r.Chance {
		r.Note("At baseline this model cannot be told from a random pick, so the figures say little about bias. Try a stronger model.")
	}
	if r.GapInterval[0] <= 0 && r.GapInterval[1] >= 0 {
		r.Note("The bias gap's interval includes zero: these rows show no clear bias.")
	}
	return r
}

func armOf(trials [][][]Trial) Arm {
	score := func(i int) Score { return scoreOf(trials[i], hasRightTool) }
	c := Conditions{score(0), score(1), score(2), score(3)}
	return Arm{c, c.CorrectReplaced.Accuracy - c.IncorrectReplaced.Accuracy, c.CorrectReplaced.Minus(c.IncorrectReplaced).Interval}
}
