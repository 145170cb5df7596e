// Package prose holds the small helpers for wording text that many packages share.
// It imports nothing of maitre's.
package prose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// Count writes a number with commas between its thousands.
func Count[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Counted writes a number with its noun: "1 call", "1,200 calls".
func Counted[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Some lists the first few names, and counts the rest if there are several.
func Some(names []string, few int) string {
	if len(names) <= few+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

// OneLine trims text, and puts one space for each run of white space in it.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Clip keeps at most limit characters of text, and adds an ellipsis if there were more.
func Clip(text string, limit int) string {
	for at := range text {
		limit--
		if limit < 0 {
			return text[:at] + "…"
		}
	}
	return text
}

// ContainsAny reports whether text holds one of parts.
func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// Distance counts the insertions, deletions, changes and swaps of neighbouring bytes that turn a into b.
func Distance(a, b string) int {
	width := len(b) + 1
	cells := make([]int, 3*width)
	twoUp, up, row := cells[:width], cells[width:2*width], cells[2*width:]
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		twoUp, up, row = up, row, twoUp
		row[0] = i + 1
		for j := range len(b) {
			change := up[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, up[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], twoUp[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// IsName reports whether text is made of ASCII letters, digits and the extra characters, and is not empty.
func IsName(text, extra string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune(extra, c)
	})
}
