package config

import (
	"strings"

	"github.com/maitre-mcp/maitre/internal/config/tree"
)

// A Template is a text with {{name}} placeholders. "{{{{" stands for "{{", and
// braces around anything but a name, as in {{.State}}, are plain text.
type Template []Piece

// A Piece is plain text, or else the place for a parameter's value.
type Piece struct{ Text, Param string }

// ParseTemplate splits a text. No two pieces of plain text are neighbours.
func ParseTemplate(text string) Template {
	var t Template
	var plain strings.Builder
	flush := func() {
		if plain.Len() > 0 {
			t = append(t, Piece{Text: plain.String()})
			plain.Reset()
		}
	}
	for text != "" {
		if rest, escaped := strings.CutPrefix(text, "{{{{"); escaped {
			plain.WriteString("{{")
			text = rest
		} else if name, rest, found := cutPlaceholder(text); found {
			flush()
			t, text = append(t, Piece{Param: name}), rest
		} else {
			plain.WriteByte(text[0])
			text = text[1:]
		}
	}
	flush()
	return t
}

// cutPlaceholder takes dots and any letter into a name, so that a typo is reported and not sent as text.
func cutPlaceholder(text string) (name, rest string, found bool) {
	rest, found = strings.CutPrefix(text, "{{")
	if !found {
		return "", "", false
	}
	rest = strings.TrimLeft(rest, " ")
	end := 0
	for end < len(rest) && (isLetter(rest[end]) || rest[end] == '_' || rest[end] >= 0x80 ||
		end > 0 && (isDigit(rest[end]) || rest[end] == '-' || rest[end] == '.')) {
		end++
	}
	name = rest[:end]
	rest, found = strings.CutPrefix(strings.TrimLeft(rest[end:], " "), "}}")
	return name, rest, found && name != ""
}

// String returns a text that parses to the same template.
func (t Template) String() string {
	var out strings.Builder
	for _, piece := range t {
		out.WriteString(strings.ReplaceAll(piece.Text, "{{", "{{{{"))
		if piece.Param != "" {
			out.WriteString("{{" + piece.Param + "}}")
		}
	}
	return out.String()
}

// Params returns the names in its placeholders.
func (t Template) Params() (names []string) {
	for _, piece := range t {
		if piece.Param != "" {
			names = append(names, piece.Param)
		}
	}
	return names
}

// Whole returns the parameter of a template that is one placeholder and nothing else, or "".
func (t Template) Whole() string {
	if len(t) != 1 {
		return ""
	}
	return t[0].Param
}

// Head returns the plain text before the first placeholder.
func (t Template) Head() string {
	if len(t) == 0 {
		return ""
	}
	return t[0].Text
}

func hasPlaceholder(text string) bool { return ParseTemplate(text).Params() != nil }

// expandTemplate expands variables between the placeholders, so that what one holds is never taken for a placeholder.
func (d *decoder) expandTemplate(n *tree.Node, path string) string {
	t := ParseTemplate(n.Text)
	for i := range t {
		t[i].Text = d.expand(t[i].Text, n.At, path)
	}
	return t.String()
}
