package stats

import (
	"testing"

	"github.com/maitre-mcp/maitre/internal/store"
)

func TestAmongManyEditsASmallDifferenceIsChance(t *testing.T) {
	before, after := &store.Tally{Calls: 1000, Errors: 22}, &store.Tally{Calls: 1000, Errors: 42}
	for comparisons, want := range map[int]string{1: "worse", 500: "unclear"} {
		if got := verdict(before, after, comparisons); got != want {
			t.Errorf("among %d edits: %s, want %s", comparisons, got, want)
		}
	}
}
