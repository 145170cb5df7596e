package prose

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// invisible reports whether c shows as nothing. Such a character could drive a
// terminal, reorder what it shows, or carry text that a model reads and a person does not.
func invisible(c rune) bool {
	if c < 0xA0 {
		return unicode.IsControl(c) && !unicode.IsSpace(c)
	}
	return unicode.In(c, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Hidden reports whether c is invisible, and is not the joiner, selector or
// direction mark that emoji and several scripts need after the character before it.
func Hidden(before, c rune) bool {
	switch {
	case !invisible(c), c == 0xFE0F && before != c, c == 0x200D && before == 0xFE0F:
		return false
	case c >= 0x200C && c <= 0x200F, c == 0xFE0E:
		return before <= unicode.MaxASCII || invisible(before)
	}
	return true
}

// Escape spells out what is Hidden, tabs, line breaks and bytes that are not UTF-8, as \x1b, \n or \u202e.
func Escape(text string) string { return escape(text, ' ', false) }

// EscapeLines is Escape for a text that keeps its lines and tabs. It may be one piece of a
// stream, so a joiner at its start is taken to follow a letter that needs it.
func EscapeLines(text string) string { return escape(text, 'é', true) }

func escape(text string, before rune, keepLayout bool) string {
	out := make([]byte, 0, len(text))
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		isLayout := unicode.IsControl(c) || c == '\u2028' || c == '\u2029'
		switch {
		case c == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\x%02x`, text[0])
		case keepLayout && (c == '\n' || c == '\t' || strings.HasPrefix(text, "\r\n")), !isLayout && !Hidden(before, c):
			out = append(out, text[:size]...)
		default:
			out = append(out, strings.Trim(strconv.QuoteRuneToASCII(c), "'")...)
		}
		text, before = text[size:], c
	}
	return string(out)
}

// EscapeJSON is Escape in JSON's own spelling, so the value stays the same, unless it was not UTF-8.
// Two values that differ then never look the same: it spares no joiner, and no space but the plain one.
func EscapeJSON(text string) string {
	const brailleBlank = 0x2800
	out := make([]byte, 0, len(text))
	for _, c := range text {
		if c < ' ' || unicode.IsPrint(c) && !invisible(c) && c != brailleBlank { // below the space, JSON allows only white space
			out = utf8.AppendRune(out, c)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}
