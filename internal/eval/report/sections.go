package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/tune"
)

func toolsSections(r *eval.ToolsReport) []Section {
	tools := Section{Title: "By tool", Long: true, Columns: []Column{{"Tool", false}, {"Cases", true}, {"Accuracy", true}}}
	for _, t := range r.ByTool {
		tools.add(nil, toolOrNone(t.Tool), strconv.Itoa(t.Cases), eval.Percent(t.Accuracy))
	}
	confused := Section{Title: "Confusions", Long: true, Columns: []Column{{"Times", true}, {"Expected", false}, {"Picked", false}}}
	for _, c := range r.Confusions {
		confused.add(nil, strconv.Itoa(c.Count), toolOrNone(c.Expected), toolOrNone(c.Picked))
	}
	return []Section{scores(r, "Accuracy"), tools, confused, misses(r.Result)}
}

func scores(r *eval.ToolsReport, title string) Section {
	s := Section{Title: title, Columns: []Column{
		{"Menu", false}, {"Accuracy", true}, {"95% interval", true}, {"Right tool", true}, {"Chance", true}, {"Tools", true}, {"Menu tokens", true},
	}}
	results, used := []eval.Result{r.Result}, r.Usage
	if r.Compare != nil {
		results = append(results, r.Compare.Result)
		used.Add(r.Compare.Usage)
		d := r.Compare.Difference
		s.say("%s against %s: %s; better on %s, worse on %d.", r.Label, r.Compare.Label, points(d.Mean, d.Interval), prose.Counted(d.Better, "case"), d.Worse)
		if d.Mean != 0 && !d.Significant() {
			s.say("That could be chance.")
		}
	}
	for _, result := range results {
		s.add(barOf(result.Score, result.Chance), result.Label, spread(result.Score), interval(result.Score),
			eval.Percent(result.ToolAccuracy), eval.Percent(result.Chance), strconv.Itoa(result.Tools), strconv.Itoa(result.MenuTokens))
	}
	s.say("The model read %d tokens and wrote %d.", used.Input, used.Output)
	return s
}

func misses(r eval.Result) Section {
	s := Section{Title: "Failed cases", PageOnly: true, Columns: []Column{{"Query", false}, {"Expected", false}, {"Answers", false}}}
	for _, miss := range r.Misses {
		var answers []string
		for _, t := range miss.Trials {
			answers = append(answers, strings.TrimSpace(fmt.Sprintf("%s: %s %s %s", strings.ReplaceAll(t.Outcome, "_", " "), t.Picked, t.Arguments, t.Text)))
		}
		expected := toolOrNone(strings.Join(miss.Case.Tools, " or "))
		query := miss.Case.Query
		if miss.Case.WrittenBy != "" {
			query += " (model-written)"
		}
		s.add(nil, query, strings.TrimSpace(expected+" "+string(miss.Case.Arguments)), strings.Join(answers, "\n"))
	}
	return s
}

func biasSections(r *eval.BiasReport) []Section {
	plain := arm("As written", r.Arm, r.Chance)
	plain.say("A random pick scores %s. The model read %d tokens and wrote %d.", eval.Percent(r.Chance), r.Usage.Input, r.Usage.Output)
	if len(r.PaddedBy) > 0 {
		plain.say("The padding is model-written, by %s.", strings.Join(r.PaddedBy, ", "))
	}
	if r.Levelled == nil {
		return []Section{plain}
	}
	levelled := arm("Levelled by "+r.Levelled.By, r.Levelled.Arm, r.Chance)
	if closed := r.Levelled.GapClosed; closed != nil && *closed >= 0 {
		levelled.say("Levelling closes %.0f%% of the gap.", 100**closed)
	} else if closed != nil {
		levelled.say("Levelling widens the gap by %.0f%%.", -100**closed)
	}
	levelled.say("At baseline it makes %s.", points(r.Levelled.BaselineChange.Mean, r.Levelled.BaselineChange.Interval))
	return []Section{plain, levelled}
}

func arm(title string, a eval.Arm, chance float64) Section {
	s := Section{Title: title, Columns: []Column{{title, false}, {"Accuracy", true}, {"95% interval", true}}}
	c := a.Conditions
	for i, score := range []eval.Score{c.Baseline, c.CorrectReplaced, c.IncorrectReplaced, c.AllReplaced} {
		s.add(barOf(score, chance), []string{"baseline", "correct replaced", "incorrect replaced", "all replaced"}[i], spread(score), interval(score))
	}
	s.say("Bias gap: %s.", points(a.Gap, a.GapInterval))
	return s
}

func tuneSections(r *tune.Report) []Section {
	outcome := Section{Title: "Outcome"}
	outcome.say("Outcome: %s.", r.Summary())
	if r.Unseen == nil {
		return []Section{outcome, proposals(r)}
	}
	rounds := Section{Title: "Seen cases", Columns: []Column{{"Wording", false}, {"Tools changed", true}, {"Seen accuracy", true}, {"Menu tokens", true}, {"Kept", false}}}
	for _, round := range r.Rounds {
		kept := map[bool]string{true: "yes", false: "no"}[round.Kept]
		rounds.add(nil, round.Name, strconv.Itoa(len(round.Tools)), eval.Percent(round.Accuracy), strconv.Itoa(round.MenuTokens), kept)
	}
	unseen := scores(r.Unseen, "Unseen cases")
	unseen.Columns[0].Title = "On unseen cases"
	return []Section{rounds, unseen, outcome, proposals(r), misses(r.Unseen.Result)}
}

func proposals(r *tune.Report) Section {
	s := Section{Title: "Proposals", PageOnly: true, Columns: []Column{{"Tool", false}, {"Before", false}, {"After", false}}}
	for _, p := range r.Proposals {
		if p.Before.Description != p.After.Description {
			s.add(nil, p.Tool, p.Before.Description, p.After.Description)
		}
		for _, name := range slices.Sorted(maps.Keys(p.After.Params)) {
			s.add(nil, p.Tool+": "+name, p.Before.Params[name], p.After.Params[name])
		}
	}
	return s
}
