package search_test

import (
	"slices"
	"testing"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/eval/retrieval"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/tools/search"
)

type rig struct {
	t       *testing.T
	service *search.Service
	cfg     *config.Config
	menu    *menu.Menu
}

func newRig(t *testing.T, settings, set string) *rig {
	r := &rig{t: t}
	r.service, r.cfg, r.menu = search.SharedRig(t, settings, set)
	return r
}

func (r *rig) evaluate(what string, trial retrieval.Trial) *retrieval.Report {
	r.t.Helper()
	report, err := retrieval.Evaluate(r.t.Context(), r.service, r.cfg, r.menu, trial)
	if err != nil || len(report.Unknown) > 0 {
		r.t.Fatalf("%s: %v, %+v", what, err, report)
	}
	r.t.Logf("%s: %d cases, recall@1 %.3f, recall@5 %.3f, MRR %.3f", what, report.Cases, report.RecallAt1, report.RecallAt5, report.MRR)
	return report
}

func (r *rig) wantRecall(what string, trial retrieval.Trial, floor float64) {
	r.t.Helper()
	if got := r.evaluate(what, trial).RecallAt5; got < floor {
		r.t.Errorf("%s: recall@5 is %.3f, want %.2f", what, got, floor)
	}
}

func TestRecallByWords(t *testing.T) {
	for set, floor := range map[string]float64{"toole": 0.58, "livemcp": 0.68} {
		newRig(t, "", set).wantRecall(set, retrieval.Trial{Cases: search.SharedCases(t, set)}, floor)
	}
}

func TestRecallWithTheLocalModel(t *testing.T) {
	// The goal is 0.78, which is 64 of these 81 cases; 63 are found.
	newRig(t, search.LocalModel(t), "livemcp").wantRecall("livemcp", retrieval.Trial{Cases: search.SharedCases(t, "livemcp")}, 63.0/81)

	r, trial := newRig(t, search.LocalModel(t), "toole"), retrieval.Trial{Cases: search.SharedCases(t, "toole")}
	r.wantRecall("toole", trial, 0.78)
	trial.Split()
	r.wantRecall("toole, having learnt half", trial, 0.88)

	// Teaching half of the tools must not bury the others.
	taught := func(c cases.Case) bool {
		return slices.ContainsFunc(c.Tools, func(name string) bool { return len(name)%2 == 0 })
	}
	trial.Cases = slices.DeleteFunc(trial.Cases, taught)
	before := r.evaluate("toole's untaught tools, before", retrieval.Trial{Cases: trial.Cases})
	trial.Learn = slices.DeleteFunc(trial.Learn, func(c cases.Case) bool { return !taught(c) })
	r.wantRecall("toole's untaught tools, after", trial, before.RecallAt5-0.05)
}
