package menu

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// citations finds the names of one server's renamed tools in its prose. A
// word is a run of the characters that an offered name may have.
type citations struct {
	offered map[string]string // by the server's own name
	heads   map[string]int    // the first word of names that have several, with the longest one's length
}

// cite gives descriptions the offered names. It runs before the user's own
// text comes in, which is left as written.
func (b *builder) cite(s *section) {
	s.citations = newCitations(s.entries[wire.Tools])
	if len(s.citations.offered) == 0 {
		return
	}
	for _, entries := range s.entries {
		for _, e := range entries {
			e.definition = s.citations.inEntry(e.definition)
		}
	}
}

func newCitations(tools []*entry) citations {
	c := citations{offered: make(map[string]string, len(tools)), heads: map[string]int{}}
	for _, e := range tools {
		if e.name == e.original {
			continue
		}
		c.offered[e.original] = e.name
		if head := e.original[:wordEnd(e.original, 0)]; head != e.original {
			c.heads[head] = max(c.heads[head], len(e.original))
		}
	}
	return c
}

func (c citations) inEntry(definition wire.Value) wire.Value {
	// In "pass `query`", a tool means its own parameter, not the tool of that name.
	isParameter := func(name string) bool { return definition.Get("inputSchema", "properties", name) != nil }
	return definition.MapMembers(func(key string, value wire.Value) wire.Value {
		switch key {
		case "description":
			return c.rename(value, isParameter)
		case "inputSchema", "outputSchema":
			return c.inSchema(value, isParameter)
		}
		return value
	})
}

func (c citations) inSchema(schema wire.Value, isParameter func(string) bool) wire.Value {
	if !bytes.Contains(schema, []byte(`"description"`)) {
		return schema
	}
	return schema.MapMembers(func(keyword string, value wire.Value) wire.Value {
		if keyword == "description" {
			return c.rename(value, func(name string) bool {
				return isParameter(name) || bytes.Contains(schema.Get("enum"), wire.String(name))
			})
		}
		return mapKeyword(keyword, value, func(inner wire.Value) wire.Value { return c.inSchema(inner, isParameter) })
	})
}

// rename replaces the citations in a JSON string and keeps its other bytes.
func (c citations) rename(quoted wire.Value, except func(name string) bool) wire.Value {
	text := quoted.Text()
	var out []byte
	rest, done := quoted, 0 // rest is what is left of quoted after done bytes of text
	for start := 0; start < len(text); {
		if strings.HasPrefix(text[start:], "://") {
			start = urlEnd(text, start)
		}
		name := c.citedAt(text, start)
		if name == "" || except != nil && except(name) {
			start = max(start+1, wordEnd(text, start))
			continue
		}
		if out == nil {
			out, rest = append(out, '"'), rest[1:]
		}
		before := encodedLength(rest, start-done)
		out = append(append(out, rest[:before]...), c.offered[name]...)
		rest = rest[before+encodedLength(rest[before:], len(name)):]
		start += len(name)
		done = start
	}
	if out == nil {
		return quoted
	}
	return append(out, rest...)
}

// citedAt returns the longest name that is cited at start, or "".
func (c citations) citedAt(text string, start int) string {
	if start >= len(text) || text[start] == ' ' || !utf8.RuneStart(text[start]) {
		return ""
	}
	firstEnd := wordEnd(text, start)
	for end := min(len(text), max(firstEnd, start+c.heads[text[start:firstEnd]])); end >= firstEnd && end > start; end-- {
		if name := text[start:end]; c.offered[name] != "" && isCitation(text[:start], name, text[end:]) {
			return name
		}
	}
	return ""
}

func isCitation(before, name, after string) bool {
	if isPlainWord(name) {
		opener, _ := utf8.DecodeLastRuneInString(before)
		closer, _ := utf8.DecodeRuneInString(strings.TrimPrefix(after, "()"))
		return strings.ContainsRune("`'\"‘“", opener) && strings.ContainsRune("`'\"’”", closer)
	}
	// Neither part of a longer word, nor of a file's or a member's name.
	continues := after != "" && isNameByte(after[0]) || len(after) > 1 && after[0] == '.' && after[1]-'a' < 26
	stem, dotted := strings.CutSuffix(before, ".")
	isMember := dotted && stem != "" && isNameByte(stem[len(stem)-1])
	return !continues && !isMember
}

// isPlainWord reports whether name could be ordinary prose, as "echo" and "Search" could.
func isPlainWord(name string) bool {
	previous := ' '
	for _, r := range name {
		if r != ' ' && !unicode.IsLetter(r) || unicode.IsLower(previous) && unicode.IsUpper(r) {
			return !strings.ContainsFunc(name, unicode.IsLetter)
		}
		previous = r
	}
	return true
}

func urlEnd(text string, i int) int {
	if n := strings.IndexAny(text[i:], " \n\t\"'`)"); n >= 0 {
		return i + n
	}
	return len(text)
}

func wordEnd(text string, i int) int {
	for i < len(text) && isNameByte(text[i]) {
		i++
	}
	return i
}

// encodedLength returns how many bytes of the inside of a JSON string decode to n bytes.
func encodedLength(encoded []byte, n int) (length int) {
	for n > 0 {
		if encoded[length] != '\\' {
			length, n = length+1, n-1
			continue
		}
		size := escapeLength(encoded[length:])
		n -= len(wire.Value(`"` + string(encoded[length:length+size]) + `"`).Text())
		length += size
	}
	return length
}

// escapeLength counts a surrogate pair as one escape.
func escapeLength(encoded []byte) int {
	const single, pair = len(`\u0000`), len(`\ud800\udc00`)
	if encoded[1] != 'u' {
		return len(`\n`)
	}
	if len(encoded) >= pair && encoded[single] == '\\' && encoded[single+1] == 'u' {
		if r, _ := utf8.DecodeRuneInString(wire.Value(`"` + string(encoded[:pair]) + `"`).Text()); r > 0xFFFF {
			return pair
		}
	}
	return single
}
