package transport

import (
	"bytes"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// maxEnvelopeMember is the longest member that an envelopeScanner looks at.
const maxEnvelopeMember = 4 << 10

// An envelopeScanner finds the id and method of a message that cannot be parsed, being
// too large or malformed, in constant memory and wherever they stand.
type envelopeScanner struct {
	found   wire.Message
	version bool // it has a "jsonrpc" member

	depth                   int
	inString, escaped, done bool
	member                  []byte // the top-level member in hand, after a brace
}

func scanEnvelope(data []byte) *envelopeScanner {
	s := new(envelopeScanner)
	s.scan(data)
	if !s.done && s.depth == 1 {
		s.endMember()
	}
	return s
}

func (s *envelopeScanner) scan(data []byte) {
	for _, c := range data {
		switch {
		case s.done:
			return
		case s.depth == 0 && c != '{':
			continue
		case s.escaped:
			s.escaped = false
		case s.inString:
			s.escaped, s.inString = c == '\\', c != '"'
		case c == '"':
			s.inString = true
		case c == '{' || c == '[':
			s.depth++
		case s.depth == 1 && (c == ',' || c == '}'):
			s.endMember()
			s.done = c == '}'
			continue
		case s.depth > 1 && (c == '}' || c == ']'):
			s.depth--
		}
		if len(s.member) < maxEnvelopeMember {
			s.member = append(s.member, c)
		}
	}
}

func (s *envelopeScanner) endMember() {
	if object, err := wire.Validate(append(s.member, '}')); err == nil && len(s.member) < maxEnvelopeMember {
		if id := object.Get("id"); id.IsString() || id.IsNumber() {
			s.found.ID = bytes.Clone(id)
		}
		if method := object.Get("method"); method != nil {
			s.found.Method = method.Text()
		}
		s.version = s.version || object.Get("jsonrpc") != nil
	}
	s.member = append(s.member[:0], '{')
}
