package tree

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

func (s *Source) readJSON() *Node {
	if len(bytes.TrimSpace(s.Text)) == 0 {
		return nil
	}
	// The parser wants a line end after a closing comment.
	value, err := hujson.Parse(append(slices.Clip(s.Text), '\n'))
	if err != nil {
		s.jsonFault(err)
		return nil
	}
	return s.fromJSON(value)
}

func (s *Source) fromJSON(value hujson.Value) *Node {
	n := &Node{At: s.position(value.StartOffset)}
	switch v := value.Value.(type) {
	case *hujson.Object:
		n.Kind = Map
		for _, member := range v.Members {
			key, item := s.fromJSON(member.Name), s.fromJSON(member.Value)
			item.Key, item.KeyAt = key.Text, key.At
			n.Items = append(n.Items, item)
		}
		s.dropRepeats(n)
	case *hujson.Array:
		n.Kind = List
		for _, element := range v.Elements {
			n.Items = append(n.Items, s.fromJSON(element))
		}
	case hujson.Literal:
		switch v.Kind() {
		case '"':
			n.Kind, n.Text = Text, v.String()
		case '0':
			n.Kind, n.Text = Number, string(v)
		case 't', 'f':
			n.Kind, n.Text = Bool, string(v)
		}
	}
	return n
}

func (s *Source) jsonFault(err error) {
	// The parser gives the place only in its message, with the column in bytes.
	at := Position{File: s.Name}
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

// IsJSONNumber reports whether text is a number of RFC 8259, section 6.
func IsJSONNumber(text string) bool {
	literal := hujson.Literal(text)
	return literal.Kind() == '0' && literal.IsValid()
}

// ParseJSON returns the tree of one JSON value, or nil if it is not one.
func ParseJSON(value []byte) *Node {
	return (&Source{Report: &Report{}, Format: JSON, Text: value}).readJSON()
}
