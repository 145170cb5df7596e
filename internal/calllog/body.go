package calllog

import (
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// body redacts JSON, or the start of some if cut is set, and keeps at most limit
// bytes. What is not cut stays valid JSON.
func (r redactor) body(body wire.Value, cut bool, limit int) (text string, wasCut bool) {
	if len(body) > limit {
		body, cut = body[:limit], true
	}
	text = string(body)
	mayHold := func(n needle) bool { return strings.Contains(text, n.text) }
	if len(r) > 0 && (cut || strings.Contains(text, `\`) || slices.ContainsFunc(r, mayHold)) {
		text = r.tokens(text, cut)
	}
	return capped(text, limit), cut || len(text) > limit
}

// tokens redacts each string and number by what it means, however it is escaped.
func (r redactor) tokens(text string, cut bool) string {
	out := make([]byte, 0, len(text))
	key := ""
	for {
		start := strings.IndexAny(text, `"-0123456789`)
		if start < 0 {
			return string(append(out, text...))
		}
		out, text = append(out, text[:start]...), text[start:]
		if text[0] != '"' {
			rest := strings.TrimLeft(text, "+-.0123456789eE")
			if number := text[:len(text)-len(rest)]; r.text(number, false, true) != number {
				out = wire.AppendString(out, redacted)
			} else if rest != "" || !cut {
				out = append(out, number...)
			}
			text = rest
			continue
		}
		end, closed := stringEnd(text)
		if !closed {
			quoted := wire.String(r.text(wire.Value(text[:end]+`"`).Text(), true, true))
			return string(append(out, quoted[:len(quoted)-1]...))
		}
		token := text[:end]
		text = text[end:]
		// A hidden value such as "text" must leave the shape of a result alone.
		isKey := strings.HasPrefix(strings.TrimLeft(text, " \t\r\n"), ":")
		out = r.appendString(out, token, !isKey && (key != `"type"` || token != `"text"`))
		key = token
	}
}

func (r redactor) appendString(out []byte, token string, words bool) []byte {
	plain := token[1 : len(token)-1]
	if strings.Contains(plain, `\`) {
		plain = wire.Value(token).Text()
	}
	if clean := r.text(plain, false, words); clean != plain {
		return wire.AppendString(out, clean)
	}
	return append(out, token...)
}

// stringEnd returns where the string that opens text ends or, if it is not closed, its last whole character.
func stringEnd(text string) (end int, closed bool) {
	for end = 1; end < len(text); {
		size := 1
		switch rest := text[end:]; {
		case rest[0] == '"':
			return end + 1, true
		case rest[0] != '\\':
		case !strings.HasPrefix(rest, `\u`):
			size = 2
		case len(rest) < 12 && !strings.Contains(rest, `"`): // it may be half of a pair
			return end, false
		case len(rest) >= 12 && rest[2]|0x20 == 'd' && strings.IndexByte("89abAB", rest[3]) >= 0 && rest[6:8] == `\u`:
			size = 12 // a surrogate pair
		default:
			size = 6
		}
		if end+size > len(text) {
			break
		}
		end += size
	}
	return end, false
}
