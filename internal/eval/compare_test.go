package eval

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/maitre-mcp/maitre/internal/eval/cases"
)

func TestStoredReportsPairAsFreshOnesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	all := make([]cases.Case, 30)
	for i := range all {
		all[i] = cases.Case{Query: fmt.Sprint("case ", i), Tools: []string{"a"}}
	}
	measure := func(runs int) (fresh Score, stored *ToolsReport) {
		trials := make([][]Trial, len(all))
		for i := range trials {
			for range runs {
				trials[i] = append(trials[i], Trial{Outcome: []string{Right, Right, Right, WrongTool, Failed}[random.IntN(5)]})
			}
		}
		report := ToolsReport{Header: Header{Runs: runs}, Cases: len(all), CasesHash: digest(all), Result: ResultOf(new(Menu), all, trials)}
		encoded, err := json.Marshal(report)
		if err == nil {
			err = json.Unmarshal(encoded, &stored)
		}
		if err != nil {
			t.Fatal(err)
		}
		return report.Score, stored
	}
	for runs := 1; runs <= 3; runs++ {
		own, first := measure(runs)
		other, second := measure(2)
		got, want := first.Against(second), own.Minus(other)
		if got.Difference != want || len(got.Changed) != want.Better+want.Worse {
			t.Errorf("%d runs: got %+v with %d changed cases, want %+v", runs, got.Difference, len(got.Changed), want)
		}
		for _, change := range got.Changed {
			if change.Case.Query != all[change.Index].Query || change.Gain != own.Of(change.Index)-other.Of(change.Index) {
				t.Errorf("%d runs: wrong change %+v", runs, change)
			}
		}
	}
}

func TestOnlyReportsThatWereAskedAlikeArePaired(t *testing.T) {
	for name, other := range map[string]ToolsReport{
		"cases": {CasesHash: "other"}, "scoring": {Header: Header{NamesOnly: true}}, "forcing": {Header: Header{Force: true}}, "order": {Header: Header{AsServed: true}},
	} {
		if new(ToolsReport).Against(&other) != nil {
			t.Errorf("reports that differ in their %s were paired", name)
		}
	}
	if new(ToolsReport).Against(&ToolsReport{Header: Header{Shuffle: ShuffleCase}}) == nil {
		t.Error("a stored report that does not say how it was shuffled was not paired with a shuffled one")
	}
}

func TestNoDifferenceIsSignificantWhileATrialIsMissing(t *testing.T) {
	right, wrong := slices.Repeat([][]Trial{{{Outcome: Right}}}, 20), slices.Repeat([][]Trial{{{Outcome: WrongTool}}}, 20)
	if !ScoreOf(right).Minus(ScoreOf(wrong)).Significant() {
		t.Error("twenty cases that all fall one way are not significant")
	}
	wrong[0] = []Trial{{Outcome: Failed}}
	if ScoreOf(right).Minus(ScoreOf(wrong)).Significant() {
		t.Error("there is a verdict with a trial missing")
	}
}
