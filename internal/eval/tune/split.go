package tune

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/eval/cases"
)

// split holds back a share of each tool's cases. Cases with one query go to
// one side, or the unseen ones would not be unseen.
func split(all []cases.Case, share float64, seed int64) (seen, unseen []cases.Case) {
	query := func(c cases.Case) string { return strings.Join(wordsOf(c.Query), " ") }
	byTool, listed := map[string][]string{}, map[string]bool{}
	for _, c := range all {
		if q, tool := query(c), c.Expected(); !listed[q] {
			byTool[tool], listed[q] = append(byTool[tool], q), true
		}
	}
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	heldBack, owed := map[string]bool{}, 0.0
	for _, tool := range slices.Sorted(maps.Keys(byTool)) {
		queries := byTool[tool]
		random.Shuffle(len(queries), func(i, j int) { queries[i], queries[j] = queries[j], queries[i] })
		for _, q := range queries {
			owed += share
			if owed > 1-1e-9 {
				heldBack[q] = true
				owed--
			}
		}
	}
	for _, c := range all {
		if heldBack[query(c)] {
			unseen = append(unseen, c)
		} else {
			seen = append(seen, c)
		}
	}
	return seen, unseen
}
