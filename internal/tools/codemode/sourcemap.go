package codemode

import "strings"

// A mapping ties a place in the compiled code to one in the source. All count from 0.
type mapping struct {
	line, column, sourceLine, sourceColumn int
}

// decodeMappings reads the "mappings" of a source map (ECMA-426) that has one source.
func decodeMappings(encoded string) []mapping {
	var all []mapping
	var at mapping
	for segments := range strings.SplitSeq(encoded, ";") {
		for segment := range strings.SplitSeq(segments, ",") {
			if steps := decodeVLQ(segment); len(steps) >= 4 {
				at.column += steps[0]
				at.sourceLine += steps[2]
				at.sourceColumn += steps[3]
				all = append(all, at)
			}
		}
		at.line, at.column = at.line+1, 0
	}
	return all
}

// decodeVLQ reads numbers written in base64 digits of five bits and a "more" bit, sign first.
func decodeVLQ(segment string) []int {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	var numbers []int
	value, shift := 0, 0
	for _, c := range []byte(segment) {
		digit := strings.IndexByte(digits, c)
		value |= digit & 31 << shift
		shift += 5
		if digit&32 == 0 {
			numbers = append(numbers, value>>1*(1-value&1*2))
			value, shift = 0, 0
		}
	}
	return numbers
}

// sourceLine returns the user's line for a place that the engine reports, counting from 1, or 0.
func (p *program) sourceLine(line, column int) int {
	found := 0
	for _, m := range p.mappings {
		if m.line == line-1 && (found == 0 || m.column < column) {
			found = m.sourceLine
		}
	}
	return found
}
