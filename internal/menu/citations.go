package menu

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// citations finds the names of one server's renamed tools in its prose. A
// word is a run of the characters that an offered name may have.
type citations struct {
	offered  map[string]string // by the original name
	heads    map[string]int    // the first word of names that have several, with the longest one's length
	lengths  [256]uint64       // by a first word's first byte, a bit for its length
	anywhere bool              // some name does not start with a word
}

// renameCitations gives descriptions the offered names. It runs before the user's own
// text comes in, which is left as written.
func (b *builder) renameCitations(s *section) {
	s.citations = newCitations(s.entries[wire.Tools])
	if len(s.citations.offered) == 0 {
		return
	}
	for _, entries := range s.entries {
		for _, e := range entries {
			s.citations.inEntry(e)
		}
	}
}

// newCitations cites a tool that has variants by all that are offered.
func newCitations(tools []*entry) citations {
	c := citations{offered: make(map[string]string, len(tools)), heads: map[string]int{}}
	for _, e := range tools {
		if e.name == e.original && e.variant == nil {
			continue
		}
		if siblings := c.offered[e.original]; siblings != "" {
			c.offered[e.original] = siblings + " or " + e.name
			continue
		}
		c.offered[e.original] = e.name
		head := e.original[:wordEnd(e.original, 0)]
		if head != e.original {
			c.heads[head] = max(c.heads[head], len(e.original))
		}
		c.lengths[e.original[0]] |= 1 << (len(head) % 64)
		c.anywhere = c.anywhere || head == ""
	}
	return c
}

// mayContainToolName is false for JSON in which no word starts a name, as in most.
func (c *citations) mayContainToolName(raw wire.Value) bool {
	for i := 0; i < len(raw) && !c.anywhere; i++ {
		start := i
		for i < len(raw) && isNameByte(raw[i]) {
			i++
		}
		if i > start && c.mayStart(raw[start], i-start) && (c.offered[string(raw[start:i])] != "" || c.heads[string(raw[start:i])] > 0) {
			return true
		}
		if i+1 < len(raw) && raw[i] == '\\' {
			i++
			if raw[i] == 'u' {
				return true
			}
		}
	}
	return c.anywhere
}

func (c *citations) mayStart(first byte, length int) bool {
	return c.lengths[first]&(1<<(length%64)) != 0
}

func (c *citations) inEntry(e *entry) {
	if e.variant != nil {
		// A variant that speaks of the original means itself.
		siblings := c.offered[e.original]
		c.offered[e.original] = e.name
		defer func() { c.offered[e.original] = siblings }()
	}
	// In "pass `query`", a tool means its own parameter, not the tool of that name.
	isParameter := func(name string) bool {
		schema := e.definition.Get("inputSchema")
		return (bytes.Contains(schema, []byte(name)) || bytes.IndexByte(schema, '\\') >= 0) && schema.Get("properties", name) != nil
	}
	for i, member := range e.definition {
		switch string(keyBytes(member.Key)) {
		case "description":
			e.definition[i].Value = c.rename(member.Value, isParameter)
		case "inputSchema", "outputSchema":
			e.definition[i].Value = c.inSchema(member.Value, isParameter)
		}
	}
}

func (c *citations) inSchema(schema wire.Value, isParameter func(string) bool) wire.Value {
	if !bytes.Contains(schema, []byte(`"description"`)) || !c.mayContainToolName(schema) {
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
func (c *citations) rename(quoted wire.Value, except func(name string) bool) wire.Value {
	if !c.mayContainToolName(quoted) {
		return quoted
	}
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
			out, rest = append(make([]byte, 0, len(quoted)+32), '"'), rest[1:]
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
func (c *citations) citedAt(text string, start int) string {
	if start >= len(text) || text[start] == ' ' || !utf8.RuneStart(text[start]) {
		return ""
	}
	firstEnd := wordEnd(text, start)
	if !c.mayStart(text[start], firstEnd-start) {
		return ""
	}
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
