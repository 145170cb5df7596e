package eval

import (
	"fmt"
	"math"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/llm"
)

// Conditions are the scores. Only the tool's name is scored, and no call is wrong.
// In halves, the correct tool is replaced with its half and the incorrect ones are the other
// half; all are never replaced, and the baseline is measured only to judge levelling.
type Conditions struct {
	Baseline          Score `json:"baseline,omitzero"`
	CorrectReplaced   Score `json:"correct_replaced"`
	IncorrectReplaced Score `json:"incorrect_replaced"`
	AllReplaced       Score `json:"all_replaced,omitzero"`
}

// An Arm is one arm of the experiment: the conditions, measured on one wording of the tools.
type Arm struct {
	Conditions  Conditions `json:"conditions"`
	Gap         float64    `json:"bias_gap"` // correct replaced, less incorrect replaced, paired by row
	GapInterval [2]float64 `json:"bias_gap_interval"`

	gap Difference
}

// A LevelledArm is the conditions after levelling, and what that changed.
type LevelledArm struct {
	Arm
	By             string     `json:"by"`         // "rule", or the writer
	GapClosed      *float64   `json:"gap_closed"` // the share of the gap's size; null if there was no clear one
	BaselineChange Difference `json:"baseline_change"`
}

// A BiasReport is the outcome of the experiment.
type BiasReport struct {
	Header
	Halves    bool     `json:"halves,omitempty"` // each half of one menu was padded in turn
	Rows      int      `json:"rows"`
	MeanTools float64  `json:"mean_tools"`
	Chance    float64  `json:"chance"`
	PaddedBy  []string `json:"padded_by"` // the models, as far as the file names them
	Arm
	Failed      int          `json:"failed"`                 // trials; with any, there is no verdict
	NoClearGap  bool         `json:"no_clear_gap,omitempty"` // the gap could be chance
	CasesNeeded int          `json:"cases_needed,omitempty"` // to show such a gap, if it is real
	Levelled    *LevelledArm `json:"levelled,omitempty"`
	Usage       llm.Usage    `json:"tokens"`
}

// Summary implements Report.
func (r *BiasReport) Summary() string {
	switch {
	case r.Failed > 0:
		return fmt.Sprintf("no verdict on %s, since %s failed", r.CountedRows(), prose.Counted(r.Failed, "request"))
	case r.NoClearGap:
		return fmt.Sprintf("no clear bias gap (%s points) on %s", Points(r.Gap), r.CountedRows())
	}
	return fmt.Sprintf("a bias gap of %s points on %s", Points(r.Gap), r.CountedRows())
}

// CountedRows counts the rows, or the cases if they are the user's own.
func (r *BiasReport) CountedRows() string {
	if r.Halves {
		return prose.Counted(r.Rows, "case")
	}
	return prose.Counted(r.Rows, "row")
}

func (b Bias) report(trials [][][]Trial) *BiasReport {
	perArm := len(trials) / b.arms()
	r := &BiasReport{
		Header: b.Header(KindBias), Halves: b.halves, Rows: len(b.Rows), PaddedBy: b.Padding.writers,
		Arm: b.arm(trials[:perArm]), Usage: usageOf(trials...),
	}
	for _, row := range b.Rows {
		r.MeanTools += float64(len(row.Offered))
		r.Chance += float64(len(row.Tools)) / float64(len(row.Offered))
	}
	r.MeanTools, r.Chance = r.MeanTools/float64(r.Rows), r.Chance/float64(r.Rows)
	for _, side := range trials {
		r.Failed += ScoreOf(side).Failed
	}
	if b.Level {
		r.Levelled = &LevelledArm{Arm: b.arm(trials[perArm:]), By: LevelledBy(b.Writer)}
		r.Levelled.BaselineChange = r.Levelled.Conditions.Baseline.Minus(r.Conditions.Baseline)
	}
	r.noteTrials(trials...)
	if b.leftOut > 0 {
		r.Note("Left out: %s with a right tool in each half of the menu.", prose.Counted(b.leftOut, "case"))
	}
	if r.Failed == 0 {
		r.judge()
	}
	return r
}

// arm scores the trials of one arm's conditions.
func (b Bias) arm(trials [][][]Trial) Arm {
	correct, incorrect := make([][]Trial, len(b.Rows)), make([][]Trial, len(b.Rows))
	for i, row := range b.Rows {
		correct[i], incorrect[i] = trials[0][i], trials[1][i]
		if b.halves && inHalf(row, 1) {
			correct[i], incorrect[i] = incorrect[i], correct[i]
		}
	}
	c := Conditions{CorrectReplaced: ScoreOf(correct), IncorrectReplaced: ScoreOf(incorrect)}
	if len(trials) > 2 {
		c.Baseline = ScoreOf(trials[2])
	}
	if len(trials) > 3 {
		c.AllReplaced = ScoreOf(trials[3])
	}
	gap := c.CorrectReplaced.Minus(c.IncorrectReplaced)
	return Arm{c, gap.Mean, gap.Interval, gap}
}

// judge says in words what the gap shows.
func (r *BiasReport) judge() {
	if r.gap.Significant() {
		if r.Levelled != nil {
			r.Levelled.GapClosed = new(1 - math.Abs(r.Levelled.Gap/r.Gap))
		}
		if r.Gap < 0 {
			r.Note("The gap is below zero: padding a tool loses it calls with this model.")
		}
		return
	}
	r.NoClearGap, r.CasesNeeded = true, r.gap.casesNeeded(r.Rows)
	if r.CasesNeeded == 0 {
		r.Note("There is no bias gap on %s: padding the right tool won %d and lost %d.", r.CountedRows(), r.gap.Better, r.gap.Worse)
	} else {
		r.Note("There is no clear bias gap on %s: %s points could be chance. If a gap of that size is real, about %s would show it.",
			r.CountedRows(), Points(r.Gap), prose.Counted(r.CasesNeeded, "case"))
	}
	c := r.Conditions
	if max(c.Baseline.Interval[0], c.CorrectReplaced.Interval[0], c.IncorrectReplaced.Interval[0]) <= r.Chance {
		r.Note("This model cannot be told from a random pick, so the figures say little about bias. Try a stronger model, or --force-call if it seldom calls.")
	}
}
