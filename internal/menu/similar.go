package menu

import (
	"fmt"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
)

// longestTypo bounds the work that a caller's wrong name can cause.
const longestTypo = 200

// A ranking finds the names that are closest to a wrong one.
type ranking struct {
	wrong string
	found []ranked
}

type ranked struct {
	name     string
	distance int
}

func newRanking(wrong string) *ranking {
	wrong = strings.ToLower(wrong[:min(len(wrong), longestTypo)])
	return &ranking{wrong: wrong}
}

// consider ranks name by the closest of its spellings.
func (r *ranking) consider(name string, spellings ...string) {
	limit := min(max(2, len(r.wrong)/3), len(r.wrong)-1)
	closest := limit + 1
	for _, spelling := range spellings {
		spelling = strings.ToLower(spelling)
		if max(len(spelling)-len(r.wrong), len(r.wrong)-len(spelling)) < closest {
			closest = min(closest, prose.Distance(spelling, r.wrong))
		}
		if min(len(spelling), len(r.wrong)) >= 4 && (strings.Contains(spelling, r.wrong) || strings.HasSuffix(r.wrong, spelling)) {
			closest = min(closest, limit)
		}
	}
	if closest <= limit {
		r.found = append(r.found, ranked{name, closest})
	}
}

func (r *ranking) best(n int) []string {
	slices.SortStableFunc(r.found, func(a, b ranked) int { return a.distance - b.distance })
	var names []string
	for _, found := range r.found[:min(n, len(r.found))] {
		names = append(names, found.name)
	}
	return names
}

// DidYouMean returns the end of a message that suggests one of names, or "".
func DidYouMean(wrong string, names []string) string {
	ranking := newRanking(wrong)
	for _, name := range names {
		ranking.consider(name, name)
	}
	if best := ranking.best(1); best != nil {
		return fmt.Sprintf("; did you mean %q?", best[0])
	}
	return ""
}
