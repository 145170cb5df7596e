package store

import (
	"strings"
	"unicode/utf8"
)

// PostgreSQL's text holds neither NUL nor invalid UTF-8. Each such byte is stored as
// one of 256 private-use characters, and so is each byte of those characters themselves.
// Replacing them with U+FFFD instead could give two users the same key.
const (
	firstEscape  = 0x10FE00
	escapeLeader = "\xf4\x8f" // how all of them begin
)

func isEscape(r rune) bool { return r&^0xFF == firstEscape }

func escapeText(text string) string {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") && !strings.Contains(text, escapeLeader) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && size == 1 || isEscape(r) {
			for i := range size {
				out.WriteRune(firstEscape + rune(text[i]))
			}
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

func unescapeText(text string) string {
	if !strings.Contains(text, escapeLeader) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if isEscape(r) {
			out.WriteByte(byte(r - firstEscape))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
