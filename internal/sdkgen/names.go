package sdkgen

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// A scope hands out names that differ from one another and from its reserved words.
type scope struct {
	reserved string // with a space on either side of each
	taken    map[string]bool
}

func newScope(reserved ...string) *scope {
	return &scope{reserved: " " + strings.Join(reserved, " ") + " ", taken: map[string]bool{}}
}

func (s *scope) isFree(name string) bool {
	return !s.taken[name] && !strings.Contains(s.reserved, " "+name+" ")
}

// claim takes a name made of ASCII letters, digits and underscores.
func (s *scope) claim(name string) string {
	if name == "" {
		name = "unnamed"
	} else if name[0] >= '0' && name[0] <= '9' {
		name = "_" + name
	}
	free := name
	if !s.taken[name] && !s.isFree(name) {
		free += "_"
	}
	for n := 2; !s.isFree(free); n++ {
		free = name + "_" + strconv.Itoa(n)
	}
	s.taken[free] = true
	return free
}

// words splits a name at punctuation and at humps, in lower case. It keeps only ASCII.
func words(name string) []string {
	var spaced []byte
	isLower := func(i int) bool { return i < len(name) && name[i] >= 'a' && name[i] <= 'z' }
	for i, c := range []byte(name) {
		switch {
		case c >= 'A' && c <= 'Z':
			if i > 0 && (isLower(i-1) || isLower(i+1)) {
				spaced = append(spaced, ' ')
			}
			spaced = append(spaced, c-'A'+'a')
		case isLower(i), c >= '0' && c <= '9':
			spaced = append(spaced, c)
		default:
			spaced = append(spaced, ' ')
		}
	}
	return strings.Fields(string(spaced))
}

func snakeCase(name string) string { return strings.Join(words(name), "_") }

func pascalCase(name string) string {
	return strings.Join(each(words(name), func(word string) string { return strings.ToUpper(word[:1]) + word[1:] }), "")
}

func camelCase(name string) string {
	pascal := pascalCase(name)
	first := min(1, len(pascal))
	return strings.ToLower(pascal[:first]) + pascal[first:]
}

func isIdentifier(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}

// quote writes a string literal that means the same in both languages.
func quote(text string) string {
	out := []byte{'"'}
	for len(text) > 0 {
		r, width := utf8.DecodeRuneInString(text)
		if width == 1 && len(text) >= 3 && text[0] == 0xED { // half a surrogate pair, as wire keeps it
			r, width = 0xD000|rune(text[1]&0x3F)<<6|rune(text[2]&0x3F), 3
		}
		switch text = text[width:]; {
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
	if text = strings.TrimSpace(text); text == "" {
		return nil
	}
	return each(strings.Split(text, "\n"), func(line string) string { return strings.TrimRight(line, " ") })
}

// oneLine is textLines for a place with room for limit characters.
func oneLine(text string, limit int) string {
	line := []rune(strings.Join(strings.Fields(strings.Join(textLines(text), " ")), " "))
	if len(line) > limit {
		return string(line[:limit]) + "…"
	}
	return string(line)
}
