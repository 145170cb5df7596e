package chat

import "strings"

// A word is a piece of a command, without its quotes, and the bytes that it was typed in.
type word struct {
	text       string
	start, end int
}

// splitWords splits at white space outside double quotes. Inside them, \" is a quote and \\ a backslash.
func splitWords(line string) (words []word) {
	var text []byte
	start, quoted := -1, false
	for i := 0; i <= len(line); i++ {
		if i == len(line) || !quoted && strings.IndexByte(" \t\r\n", line[i]) >= 0 {
			if start >= 0 {
				words = append(words, word{string(text), start, i})
			}
			text, start = nil, -1
			continue
		}
		if start < 0 {
			start = i
		}
		switch {
		case line[i] == '"':
			quoted = !quoted
		case quoted && (strings.HasPrefix(line[i:], `\"`) || strings.HasPrefix(line[i:], `\\`)):
			i++
			fallthrough
		default:
			text = append(text, line[i])
		}
	}
	return words
}

// quoteWord spells text so that splitWords reads it as it is.
func quoteWord(text string) string {
	if !strings.ContainsAny(text, "\" \t\r\n") {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
