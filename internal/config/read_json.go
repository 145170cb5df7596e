package config

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

func (s *source) readJSON() *node {
	if len(bytes.TrimSpace(s.text)) == 0 {
		return nil
	}
	// The parser wants a line end after a closing comment.
	value, err := hujson.Parse(append(slices.Clip(s.text), '\n'))
	if err != nil {
		s.jsonFault(err)
		return nil
	}
	return s.fromJSON(value)
}

func (s *source) fromJSON(value hujson.Value) *node {
	n := &node{at: s.position(value.StartOffset)}
	switch v := value.Value.(type) {
	case *hujson.Object:
		n.kind = mapKind
		for _, member := range v.Members {
			key, item := s.fromJSON(member.Name), s.fromJSON(member.Value)
			item.key, item.keyAt = key.text, key.at
			n.items = append(n.items, item)
		}
		s.dropRepeats(n)
	case *hujson.Array:
		n.kind = listKind
		for _, element := range v.Elements {
			n.items = append(n.items, s.fromJSON(element))
		}
	case hujson.Literal:
		switch v.Kind() {
		case '"':
			n.kind, n.text = textKind, v.String()
		case '0':
			n.kind, n.text = numberKind, string(v)
		case 't', 'f':
			n.kind, n.text = boolKind, string(v)
		}
	}
	return n
}

func (s *source) jsonFault(err error) {
	// The parser gives the place only in its message, with the column in bytes.
	at := Position{File: s.name}
	cause := err.Error()
	if _, err := fmt.Sscanf(cause, "hujson: line %d, column %d:", &at.Line, &at.Column); err == nil {
		cause = strings.SplitN(cause, ": ", 3)[2]
		line := s.line(at.Line)
		at.Column = 1 + len([]rune(line[:max(0, min(at.Column-1, len(line)))]))
	}
	fix := "check for a missing comma, colon or quote just before this"
	switch {
	case strings.HasPrefix(cause, `invalid literal: "`): // never shown: it may be a secret
		cause, fix = "bad text in quotes", `close the quote on the same line, and write each backslash as \\`
	case strings.HasPrefix(cause, "invalid literal"):
		cause, fix = "a word with no quotes", "put keys and text in double quotes"
	case strings.Contains(cause, "EOF"):
		cause, fix = "the file ends too soon", "add the missing closing quote or bracket"
	case strings.Contains(cause, `'\''`):
		fix = "put keys and text in double quotes"
	case strings.Contains(cause, "'#'"):
		fix = "start a comment with //"
	case strings.Contains(cause, "top-level"):
		fix = "put the whole file in one pair of braces"
	}
	s.syntaxFault(at, "not valid JSON: "+cause, fix)
}

func isJSONNumber(text string) bool {
	literal := hujson.Literal(text)
	return literal.Kind() == '0' && literal.IsValid()
}
