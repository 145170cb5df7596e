package codemode

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// withBigInts marks each integer literal that a number would round as a BigInt.
// The source map tells literals from digits in strings and comments.
func (p *program) withBigInts(source string) string {
	if !hasLongNumber(source) {
		return source
	}
	starts := map[int][]int{}
	for _, m := range p.mappings {
		starts[m.sourceLine] = append(starts[m.sourceLine], m.sourceColumn)
	}
	lines := strings.Split(source, "\n")
	for i, line := range lines {
		if hasLongNumber(line) {
			lines[i] = markBigInts(line, starts[i+1])
		}
	}
	return strings.Join(lines, "\n")
}

func hasLongNumber(text string) bool {
	run := 0
	for _, c := range []byte(text) {
		run++
		if c != '_' && (c < '0' || c > '9') {
			run = 0
		} else if run >= len("9007199254740992") {
			return true
		}
	}
	return false
}

// markBigInts looks at the tokens that start at the given UTF-16 columns.
func markBigInts(line string, starts []int) string {
	slices.Sort(starts)
	var out strings.Builder
	column, copied := 0, 0
	for at, r := range line {
		if _, isToken := slices.BinarySearch(starts, column); isToken && at >= copied {
			if length := bigIntLength(line[at:]); length > 0 {
				out.WriteString(line[copied:at+length] + "n")
				copied = at + length
			}
		}
		column += utf16.RuneLen(r)
	}
	return out.String() + line[copied:]
}

// bigIntLength measures the integer that starts text, if a number would round it.
func bigIntLength(text string) int {
	unsigned := text
	if strings.HasPrefix(text, "-") { // the compiler makes one token of a sign and its number
		unsigned = strings.TrimLeft(text, "-( \t")
	}
	if unsigned == "" || unsigned[0] < '1' || unsigned[0] > '9' {
		return 0
	}
	rest := strings.TrimLeft(unsigned, "0123456789_")
	n, err := strconv.ParseUint(strings.ReplaceAll(strings.TrimSuffix(unsigned, rest), "_", ""), 10, 64)
	if err == nil && n < 1<<53 || rest != "" && strings.Contains(".eEn", rest[:1]) {
		return 0
	}
	return len(text) - len(rest)
}
