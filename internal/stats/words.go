package stats

import (
	"fmt"
	"strconv"
	"strings"
)

// Count writes a number with commas between its thousands.
func Count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Counted writes a number with its noun: "1 call", "1,200 calls".
func Counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Percent writes a share, with a decimal where it is small.
func Percent(share float64) string {
	if share > 0 && share < 0.1 {
		return fmt.Sprintf("%.1f%%", share*100)
	}
	return fmt.Sprintf("%.0f%%", share*100)
}

// outOf writes "3 of 20 calls (15%)".
func outOf(part, whole int64, noun string) string {
	return fmt.Sprintf("%s of %s (%s)", Count(part), Counted(whole, noun), Percent(share(part, whole)))
}

// listed names the first few, and counts the rest.
func listed(names []string) string {
	const shown = 3
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
