package sdkgen

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/base/prose"
)

// quote writes a string literal that means the same in both languages.
func quote(text string) string {
	out := []byte{'"'}
	for len(text) > 0 {
		r, width := utf8.DecodeRuneInString(text)
		if width == 1 && len(text) >= 3 && text[0] == 0xED { // half a surrogate pair, as wire keeps it
			r, width = 0xD000|rune(text[1]&0x3F)<<6|rune(text[2]&0x3F), 3
		}
		text = text[width:]
		switch {
		case r == '"', r == '\\':
			out = append(out, '\\', byte(r))
		case r <= 0xFFFF && (utf16.IsSurrogate(r) || !unicode.IsGraphic(r)):
			out = fmt.Appendf(out, `\u%04x`, r)
		default: // the languages escape a larger one differently, and neither needs to
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out) + `"`
}

// textLines splits a server's text into lines that hold nothing unprintable.
func textLines(text string) []string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\r', r == '\u2028', r == '\u2029':
			return '\n'
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	text = strings.TrimSpace(text)
	if text == "" {
		return nil
	}
	return each(strings.Split(text, "\n"), func(line string) string { return strings.TrimRight(line, " ") })
}

// oneLine is textLines for a place with room for limit characters.
func oneLine(text string, limit int) string {
	return prose.Clip(prose.OneLine(strings.Join(textLines(text), " ")), limit)
}
