package tree

import (
	"bytes"
	"fmt"
	"strings"
)

// A parser builds its whole tree, at some hundred bytes for each value, before anything
// can look at it. So values are counted in the text, by the punctuation that each needs.
const (
	maxJSONMarks = 1_000_000
	maxYAMLMarks = 500_000 // one may stand for both a key and its value
	// maxTOMLMarks is lower because its parser recurses for each dot of a key, and is slow on wide tables.
	maxTOMLMarks = 30_000
)

var errTooDeep = fmt.Errorf("this nests more than %d deep; flatten it", MaxDepth)

// CheckLimits refuses the text of a config or a client's file if parsing it could exhaust the memory or the stack.
func CheckLimits(name string, text []byte) error {
	_, err := checkLimits(formatOf(name, text), text)
	return err
}

// checkLimits also returns the offset at which the text passes a limit.
func checkLimits(f Format, text []byte) (offset int, err error) {
	switch f {
	case JSON:
		return checkJSONLimits(text)
	case TOML:
		return checkMarks(text, ",=.[{", maxTOMLMarks)
	default:
		return checkMarks(text, ",:-?[{", maxYAMLMarks)
	}
}

func checkMarks(text []byte, marks string, most int) (offset int, err error) {
	count := 0
	for i, c := range text {
		if strings.IndexByte(marks, c) >= 0 {
			count++
		}
		if count > most {
			return i, tooManyMarks(marks, most)
		}
	}
	return 0, nil
}

func tooManyMarks(marks string, most int) error {
	return fmt.Errorf("the file has too many values (over %d of the characters %s); remove what is not needed", most, marks)
}

// checkJSONLimits passes over strings and comments, since clients keep their history in these files.
func checkJSONLimits(text []byte) (offset int, err error) {
	depth, count := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '/':
			i += commentLength(text[i:]) - 1
		case '[', '{':
			depth, count = depth+1, count+1
		case ']', '}':
			depth--
		case ',', ':':
			count++
		}
		if depth > MaxDepth+1 { // the root is at depth zero
			return i, errTooDeep
		}
		if count > maxJSONMarks {
			return i, tooManyMarks(",:[{", maxJSONMarks)
		}
	}
	return 0, nil
}

// commentLength measures the comment that text starts with. A slash that starts none counts as one byte.
func commentLength(text []byte) int {
	for _, ends := range [][2]string{{"//", "\n"}, {"/*", "*/"}} {
		if body, ok := bytes.CutPrefix(text, []byte(ends[0])); ok {
			_, rest, _ := bytes.Cut(body, []byte(ends[1]))
			return len(text) - len(rest)
		}
	}
	return 1
}
