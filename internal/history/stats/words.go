package stats

import (
	"fmt"

	"github.com/maitre-mcp/maitre/internal/base/prose"
)

// Percent writes a share, with a decimal where it is small.
func Percent(share float64) string {
	if share > 0 && share < 0.1 {
		return fmt.Sprintf("%.1f%%", share*100)
	}
	return fmt.Sprintf("%.0f%%", share*100)
}

// outOf writes "3 of 20 calls (15%)".
func outOf(part, whole int64, noun string) string {
	return fmt.Sprintf("%s of %s (%s)", prose.Count(part), prose.Counted(whole, noun), Percent(share(part, whole)))
}
