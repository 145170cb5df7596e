package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// blockEntry writes "key: value", with no line end after it.
func (l *layout) blockEntry(item *node, indent string) string {
	head, body := l.blockValue(item, indent)
	return strings.TrimRight(indent+scalarText(item.key, false)+": "+head, " ") + body
}

// blockValue returns what goes on the line of a key at indent, and the lines below it.
func (l *layout) blockValue(n *node, indent string) (head, body string) {
	const longestList = 80
	var lines strings.Builder
	switch {
	case n.is(textKind) && !l.quoted && suitsBlockScalar(n.text):
		return blockScalar(n.text, indent+l.step)
	case n.is(textKind):
		return scalarText(n.text, false), ""
	case len(n.items) == 0:
		return flowText(n), ""
	case n.is(mapKind):
		for _, item := range n.items {
			lines.WriteString("\n" + l.blockEntry(item, indent+l.step))
		}
	case isFlat(n) && !hasLineBreak(n) && len(flowText(n)) <= longestList:
		return flowText(n), ""
	default:
		for _, item := range n.items {
			lines.WriteString("\n" + l.blockItem(item, indent+l.step))
		}
	}
	return "", lines.String()
}

func (l *layout) blockItem(n *node, indent string) string {
	if !n.is(mapKind) || len(n.items) == 0 {
		head, body := l.blockValue(n, indent)
		return strings.TrimRight(indent+"- "+head, " ") + body
	}
	var entries []string
	for _, item := range n.items {
		entries = append(entries, l.blockEntry(item, indent+"  "))
	}
	return indent + "- " + strings.Join(entries, "\n")[len(indent)+2:]
}

func isFlat(n *node) bool {
	return !slices.ContainsFunc(n.items, func(item *node) bool { return len(item.items) > 0 })
}

func hasLineBreak(n *node) bool {
	return strings.Contains(n.text, "\n") || slices.ContainsFunc(n.items, hasLineBreak)
}

// suitsBlockScalar leaves out text that starts or ends with space, which a block hides from the eye.
func suitsBlockScalar(text string) bool {
	inner := strings.TrimSuffix(text, "\n")
	return strings.Contains(inner, "\n") && inner == strings.TrimSpace(inner) &&
		isPrintable(strings.NewReplacer("\n", "", "\t", "").Replace(inner))
}

func blockScalar(text, indent string) (head, body string) {
	head = "|-"
	if strings.HasSuffix(text, "\n") {
		head = "|"
	}
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteByte('\n')
		if line != "\n" {
			lines.WriteString(indent + strings.TrimSuffix(line, "\n"))
		}
	}
	return head, lines.String()
}

func flowEntry(item *node) string { return scalarText(item.key, true) + ": " + flowText(item) }

func flowText(n *node) string {
	var parts []string
	switch n.kind {
	case nullKind:
		return "null"
	case textKind:
		return scalarText(n.text, true)
	case mapKind:
		for _, item := range n.items {
			parts = append(parts, flowEntry(item))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case listKind:
		for _, item := range n.items {
			parts = append(parts, flowText(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	default:
		return n.text
	}
}

// scalarText quotes all that any YAML reader could take for something else.
func scalarText(text string, inFlow bool) string {
	words := []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n", ".inf", ".nan"}
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, "-."))
	plain := (unicode.IsLetter(first) || strings.ContainsRune("_/$", first)) && !strings.HasPrefix(text, "---") &&
		!strings.HasPrefix(text, "...") && !strings.HasPrefix(text, "._") && !strings.HasPrefix(text, "-_") &&
		isPrintable(text) && !prose.ContainsAny(text+" ", ": ", " #") && !strings.HasSuffix(text, " ") &&
		!slices.Contains(words, strings.ToLower(text)) && !strings.EqualFold(text, "-.inf") &&
		(!inFlow || !strings.ContainsAny(text, ",[]{}:?"))
	if plain {
		return text
	}
	return quoted(text)
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// quoted writes a string that JSON and YAML read alike, with invisible characters spelled out.
func quoted(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch i := strings.IndexRune("\"\\\n\r\t", r); {
		case i >= 0:
			out.WriteString(`\` + `"\nrt`[i:i+1])
		case !unicode.IsPrint(r) && r <= 0xFFFF: // the two spell higher ones differently
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

func (l *layout) jsonEntry(item *node, indent string, spread bool) string {
	return quoted(item.key) + ": " + l.jsonText(item, indent, spread)
}

// jsonText writes a value on one line, or spread over several below a line at indent.
func (l *layout) jsonText(n *node, indent string, spread bool) string {
	if n.is(textKind) {
		return quoted(n.text)
	}
	if len(n.items) == 0 {
		return flowText(n)
	}
	write, opening, closing := l.jsonEntry, "{", "}"
	if n.is(listKind) {
		write, opening, closing = l.jsonText, "[", "]"
		spread = spread && !isFlat(n)
	}
	var parts []string
	for _, item := range n.items {
		parts = append(parts, write(item, indent+l.step, spread))
	}
	if !spread {
		return opening + strings.Join(parts, ", ") + closing
	}
	newLine := "\n" + indent + l.step
	return opening + newLine + strings.Join(parts, ","+newLine) + "\n" + indent + closing
}

// Snippet spells edits as YAML, for a person to merge into a file that maitre cannot edit.
func Snippet(edits []Edit) string {
	var text strings.Builder
	whole := wire.Value("{}")
	for _, edit := range edits {
		if edit.Value == nil {
			fmt.Fprintf(&text, "# remove %s\n", dotted(edit.Path))
		} else {
			whole = whole.WithPath(edit.Path, edit.Value)
		}
	}
	s := &source{report: &report{}, format: jsonFormat, text: whole}
	l := &layout{step: "  "}
	for _, item := range s.readJSON().children() {
		text.WriteString(strings.TrimRight(l.blockEntry(item, ""), "\n") + "\n")
	}
	return text.String()
}
