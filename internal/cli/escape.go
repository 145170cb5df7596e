package cli

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// misleads reports whether r could drive a terminal, reorder what it shows, or
// carry text that a model reads and a person does not.
func misleads(r rune) bool {
	switch {
	case unicode.IsControl(r):
		return true
	case r >= 0x2028 && r <= 0x202E, r >= 0x2066 && r <= 0x2069: // line separators, direction overrides
		return true
	}
	return r >= 0xE0000 && r <= 0xE007F // tag characters
}

// safeText escapes whatever misleads in text, and keeps its lines and tabs.
func safeText(text string) string { return escape(text, true) }

// safeLine is safeText for a place that must stay one line, such as a table's cell.
func safeLine(text string) string { return escape(text, false) }

func escape(text string, keepLayout bool) string {
	out := make([]byte, 0, len(text))
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		isLayout := r == '\n' || r == '\t' || strings.HasPrefix(text, "\r\n")
		switch {
		case r == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\x%02x`, text[0])
		case misleads(r) && (!keepLayout || !isLayout):
			out = append(out, strings.Trim(fmt.Sprintf("%+q", r), "'")...)
		default:
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return string(out)
}

// safeJSON spells v with whatever misleads as a JSON escape. Outside strings
// JSON has only ASCII, so the value stays the same, unless it was not UTF-8.
func safeJSON(v wire.Value) wire.Value {
	out := make(wire.Value, 0, len(v))
	for _, r := range string(v) {
		if r < ' ' || !misleads(r) { // below the space, JSON allows only white space
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}
