package eval

import (
	"cmp"
	"slices"

	"github.com/maitre-mcp/maitre/internal/eval/cases"
)

// A Pairing is a paired comparison of two results on the same cases.
type Pairing struct {
	Difference Difference `json:"difference"` // the first's accuracy, less the other's
	Changed    []Change   `json:"changed"`    // the greatest loss first
}

// A Change is a case on which two results differ. A side that was always right has no trials.
type Change struct {
	Index       int        `json:"index"`
	Case        cases.Case `json:"case"`
	Gain        float64    `json:"gain"` // in the share of runs that were right
	Trials      []Trial    `json:"trials,omitempty"`
	OtherTrials []Trial    `json:"other_trials,omitempty"`
}

// Against pairs two reports, fresh or stored. It returns nil if their cases differ, or how those were asked or scored.
func (r *ToolsReport) Against(other *ToolsReport) *Pairing {
	if r.CasesHash != other.CasesHash || r.NamesOnly != other.NamesOnly || r.Force != other.Force || r.AsServed != other.AsServed {
		return nil
	}
	return pairTrials(r.side(r.Result), other.side(other.Result))
}

// Pairing pairs the report's two menus. It returns nil if it has only one.
func (r *ToolsReport) Pairing() *Pairing {
	if r.Compare == nil {
		return nil
	}
	return pairTrials(r.side(r.Result), r.side(r.Compare.Result))
}

type pairedSide struct {
	score  Score
	misses map[int]Miss
}

// side rebuilds the score of each case, which a stored report lacks: one that is not a miss was right in every run.
func (r *ToolsReport) side(result Result) pairedSide {
	trials := slices.Repeat([][]Trial{slices.Repeat([]Trial{{Outcome: Right}}, r.Runs)}, r.Cases)
	misses := map[int]Miss{}
	for _, miss := range result.Misses {
		trials[miss.Index], misses[miss.Index] = miss.Trials, miss
	}
	return pairedSide{scoreOf(trials, isRight), misses}
}

func pairTrials(first, other pairedSide) *Pairing {
	p := &Pairing{Difference: first.score.Minus(other.score), Changed: []Change{}}
	for i := range first.score.byCase {
		gain := first.score.Of(i) - other.score.Of(i)
		if differs := gain > 0 || gain < 0; !differs { // NaN, where a side got no answer, is neither
			continue
		}
		miss, missed := first.misses[i]
		if !missed {
			miss = other.misses[i]
		}
		p.Changed = append(p.Changed, Change{i, miss.Case, gain, first.misses[i].Trials, other.misses[i].Trials})
	}
	slices.SortStableFunc(p.Changed, func(a, b Change) int { return cmp.Compare(a.Gain, b.Gain) })
	return p
}
