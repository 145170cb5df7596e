package splice

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config/tree"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// blockEntry writes "key: value", with no line end after it.
func (l *layout) blockEntry(item *tree.Node, indent string) string {
	head, body := l.blockValue(item, indent)
	return strings.TrimRight(indent+scalarText(item.Key, false)+": "+head, " ") + body
}

// blockValue returns what goes on the line of a key at indent, and the lines below it.
func (l *layout) blockValue(n *tree.Node, indent string) (head, body string) {
	var lines strings.Builder
	switch {
	case n.Is(tree.Text) && !l.quoted && suitsBlockScalar(n.Text):
		return blockScalar(n.Text, indent+l.step)
	case n.Is(tree.Text):
		return scalarText(n.Text, false), ""
	case len(n.Items) == 0:
		return flowText(n), ""
	case n.Is(tree.Map):
		for _, item := range n.Items {
			lines.WriteString("\n" + l.blockEntry(item, indent+l.step))
		}
	case isFlat(n) && !hasLineBreak(n) && !isLongList(n):
		return flowText(n), ""
	default:
		for _, item := range n.Items {
			lines.WriteString("\n" + l.blockItem(item, indent+l.step))
		}
	}
	return "", lines.String()
}

func (l *layout) blockItem(n *tree.Node, indent string) string {
	if !n.Is(tree.Map) || len(n.Items) == 0 {
		head, body := l.blockValue(n, indent)
		return strings.TrimRight(indent+"- "+head, " ") + body
	}
	var entries []string
	for _, item := range n.Items {
		entries = append(entries, l.blockEntry(item, indent+"  "))
	}
	return indent + "- " + strings.Join(entries, "\n")[len(indent)+2:]
}

// isLongList reports whether n is a list that reads better with one item to a line.
func isLongList(n *tree.Node) bool {
	const longest = 80
	return n.Is(tree.List) && len(flowText(n)) > longest
}

func isFlat(n *tree.Node) bool {
	return !slices.ContainsFunc(n.Items, func(item *tree.Node) bool { return len(item.Items) > 0 })
}

func hasLineBreak(n *tree.Node) bool {
	return strings.Contains(n.Text, "\n") || slices.ContainsFunc(n.Items, hasLineBreak)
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

func flowEntry(item *tree.Node) string { return scalarText(item.Key, true) + ": " + flowText(item) }

func flowText(n *tree.Node) string {
	var parts []string
	switch n.Kind {
	case tree.Null:
		return "null"
	case tree.Text:
		return scalarText(n.Text, true)
	case tree.Map:
		for _, item := range n.Items {
			parts = append(parts, flowEntry(item))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case tree.List:
		for _, item := range n.Items {
			parts = append(parts, flowText(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	default:
		return n.Text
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

func (l *layout) jsonEntry(item *tree.Node, indent string, spread bool) string {
	return quoted(item.Key) + ": " + l.jsonText(item, indent, spread)
}

// jsonText writes a value on one line, or spread over several below a line at indent.
func (l *layout) jsonText(n *tree.Node, indent string, spread bool) string {
	if n.Is(tree.Text) {
		return quoted(n.Text)
	}
	if len(n.Items) == 0 {
		return flowText(n)
	}
	write, opening, closing := l.jsonEntry, "{", "}"
	if n.Is(tree.List) {
		write, opening, closing = l.jsonText, "[", "]"
		spread = spread && !isFlat(n)
	}
	var parts []string
	for _, item := range n.Items {
		parts = append(parts, write(item, indent+l.step, spread))
	}
	if !spread {
		return opening + strings.Join(parts, ", ") + closing
	}
	newLine := "\n" + indent + l.step
	return opening + newLine + strings.Join(parts, ","+newLine) + "\n" + indent + closing
}

// YAML writes the members of a JSON object as block YAML at indent, each ending its last line.
func YAML(object wire.Value, indent string) string {
	var text strings.Builder
	l := &layout{step: "  "}
	for _, item := range tree.ParseJSON(object).Children() {
		text.WriteString(strings.TrimRight(l.blockEntry(item, indent), "\n") + "\n")
	}
	return text.String()
}
