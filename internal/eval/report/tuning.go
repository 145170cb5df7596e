package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/tune"
)

func tuneSections(r *tune.Report) []Section {
	outcome := Section{Title: "Outcome"}
	outcome.say("Outcome: %s.", r.Summary())
	for _, p := range r.Duplicates {
		outcome.say("You could also hide %s, which tune never does by itself. %s", p.Tool, p.Reason)
	}
	if r.Unseen == nil {
		return []Section{outcome, proposals(r)}
	}
	unseen := scores(r.Unseen, "Unseen cases")
	unseen.Columns[0].Title = "On unseen cases"
	return []Section{rounds(r), reasons(r), unseen, failures(r.Unseen), shares(r), losses(r), outcome, proposals(r), casesByChange(r), misses(r.Unseen.Result)}
}

func rounds(r *tune.Report) Section {
	s := Section{Title: "Seen cases", Columns: []Column{
		{"Tried on seen cases", false}, {"Tools", true}, {"Cases", true}, {"Won", true}, {"Lost", true}, {"Accuracy", true}, {"Menu tokens", true}, {"Kept", false},
	}}
	for _, round := range r.Rounds {
		accuracy := "" // one that was asked only some cases has none to compare
		if round.Cases == r.Rounds[0].Cases {
			accuracy = eval.Percent(round.Accuracy)
		}
		kept := map[bool]string{true: "yes", false: "no"}[round.Kept]
		if round.Screening {
			kept = ""
		}
		s.add(nil, round.Name, countOrBlank(len(round.Tools)), strconv.Itoa(cmp.Or(round.Cases, r.SeenCases)), countOrBlank(round.Won), countOrBlank(round.Lost),
			accuracy, strconv.Itoa(round.MenuTokens), kept)
	}
	return s
}

func countOrBlank(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func reasons(r *tune.Report) Section {
	s := Section{Title: "Changes", Columns: []Column{{"Change", false}, {"Won", true}, {"Lost", true}, {"Reason", false}}}
	for _, p := range r.Proposals {
		if p.Reason != "" {
			s.add(nil, p.Subject(), strconv.Itoa(len(p.Won)), strconv.Itoa(len(p.Lost)), p.Reason)
		}
	}
	return s
}

func shares(r *tune.Report) Section {
	s := Section{Title: "Gain by lever", Columns: []Column{{"Lever", false}, {"On seen cases", true}}}
	for i, share := range r.Levers {
		cells := []string{share.Lever, eval.Points(share.Seen)}
		if share.Unseen != nil && i == 0 {
			s.Columns = append(s.Columns, Column{"On unseen cases", true})
		}
		if share.Unseen != nil {
			cells = append(cells, points(share.Unseen.Mean, share.Unseen.Interval))
		}
		s.add(nil, cells...)
	}
	return s
}

func losses(r *tune.Report) Section {
	s := Section{Title: "Tools that got worse", Columns: []Column{{"Got worse", false}, {"Unseen cases", true}, {"Original", true}, {"Tuned", true}}}
	for _, loss := range r.Worse {
		s.add(nil, toolOrNone(loss.Tool), strconv.Itoa(loss.Cases), eval.Percent(loss.Before), eval.Percent(loss.After))
	}
	return s
}

func proposals(r *tune.Report) Section {
	s := Section{Title: "Proposals", PageOnly: true, Columns: []Column{{"Change", false}, {"Before", false}, {"After", false}}}
	for _, p := range r.Proposals {
		if p.New != nil {
			s.add(nil, p.Subject(), strings.Join(p.Old, "\n"), strings.Join(p.New, "\n"))
		}
		if p.Before.Description != p.After.Description {
			s.add(nil, p.Subject(), p.Before.Description, p.After.Description)
		}
		for _, name := range slices.Sorted(maps.Keys(p.After.Params)) {
			s.add(nil, p.Tool+": "+name, p.Before.Params[name], p.After.Params[name])
		}
	}
	return s
}

func casesByChange(r *tune.Report) Section {
	s := Section{Title: "Seen cases that each change won and lost", PageOnly: true, Columns: []Column{{"Change", false}, {"Won", false}, {"Lost", false}}}
	for _, p := range r.Proposals {
		if len(p.Won)+len(p.Lost) > 0 {
			s.add(nil, p.Subject(), strings.Join(p.Won, "\n"), strings.Join(p.Lost, "\n"))
		}
	}
	return s
}
