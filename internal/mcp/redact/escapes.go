package redact

import (
	"bytes"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// escapeAt reads the escape of JSON that text starts with. Its size is 0 if there is none.
func escapeAt(text string) (c rune, size int) {
	if len(text) < 2 || text[0] != '\\' {
		return 0, 0
	}
	if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	c, ok := wire.UnicodeEscape(text)
	if !ok {
		return 0, 0
	}
	if low, ok := wire.UnicodeEscape(text[6:]); ok && utf16.DecodeRune(c, low) != utf8.RuneError {
		return utf16.DecodeRune(c, low), 12
	}
	if utf16.IsSurrogate(c) {
		c = utf8.RuneError
	}
	return c, 6
}

// unescape undoes the escapes of JSON in text, and leaves any other backslash. It also
// returns the part of text that it read: all but an escape that a cut may have halved.
func unescape(text string, cut bool) (plain, whole string) {
	out := make([]byte, 0, len(text))
	for rest := text; ; {
		i := strings.IndexByte(rest, '\\')
		if i < 0 {
			return string(append(out, rest...)), text
		}
		out, rest = append(out, rest[:i]...), rest[i:]
		c, size := escapeAt(rest)
		switch {
		case cut && (size == 0 && len(rest) < 6 || c == utf8.RuneError && len(rest) < 12):
			return string(out), text[:len(text)-len(rest)]
		case size == 0:
			c, size = '\\', 1
		}
		out, rest = utf8.AppendRune(out, c), rest[size:]
	}
}

// offsets turns rising places in what unescape gave into places in what it read.
type offsets struct {
	escaped   string
	at, plain int
}

func (o *offsets) of(plain int) int {
	for o.plain < plain {
		if c, size := escapeAt(o.escaped[o.at:]); size > 0 {
			o.at, o.plain = o.at+size, o.plain+utf8.RuneLen(c)
		} else {
			o.at, o.plain = o.at+1, o.plain+1
		}
	}
	return o.at
}

// escapesNeedlessly reports whether JSON writes a letter, a digit or the like as an escape, which would hide an anchor.
func escapesNeedlessly(data []byte) bool {
	for {
		i := bytes.Index(data, []byte(`\u00`))
		if i < 0 {
			return false
		}
		if c, ok := wire.UnicodeEscape(data[i:]); ok && inWord[c] {
			return true
		}
		data = data[i+4:]
	}
}
