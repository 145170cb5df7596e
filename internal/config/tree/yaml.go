package tree

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
)

const (
	// maxRepeated bounds what all aliases together stand for, in bytes of text plus nodeWeight for each value.
	maxRepeated = 16 << 20
	nodeWeight  = 32
)

// A yamlReader copies a YAML tree, with aliases and merge keys resolved.
type yamlReader struct {
	*Source
	budget int        // bytes that aliases may still repeat; negative once a limit was reported
	alias  *yaml.Node // the outermost one that is being resolved
}

func (s *Source) readYAML() *Node {
	reader := yamlReader{Source: s, budget: maxRepeated}
	decoder := yaml.NewDecoder(bytes.NewReader(s.Text))
	var root *Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			if !errors.Is(err, io.EOF) {
				s.yamlFault(err)
			}
			return root
		}
		if len(document.Content) == 0 {
			continue
		}
		switch next := reader.convert(document.Content[0], 0); {
		case !root.IsSet():
			root = next
		case next.IsSet():
			s.Fail(next.At, "", `a second YAML document starts here; remove the "---" above it`)
		}
	}
}

func (r *yamlReader) convert(y *yaml.Node, depth int) *Node {
	n := &Node{At: Position{File: r.Name, Line: y.Line, Column: y.Column}, Text: y.Value}
	if !r.hasRoom(y, depth) {
		return n
	}
	switch y.Kind {
	case yaml.AliasNode:
		if r.alias == nil {
			r.alias = y
			defer func() { r.alias = nil }()
		}
		return r.convert(y.Alias, depth+1)
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range y.Content {
			n.Items = append(n.Items, r.convert(item, depth+1))
		}
	case yaml.MappingNode:
		n.Kind = Map
		r.fillMap(n, y.Content, depth+1)
	default:
		n.Kind = r.scalarKind(y, n.At)
	}
	return n
}

// hasRoom counts y against the limits, and reports the first that is passed.
func (r *yamlReader) hasRoom(y *yaml.Node, depth int) bool {
	if r.budget < 0 {
		return false
	}
	if r.alias != nil {
		r.budget -= nodeWeight + len(y.Value)
		y = r.alias
	}
	switch at := (Position{File: r.Name, Line: y.Line, Column: y.Column}); {
	case depth > MaxDepth:
		r.budget = -1
		r.Fail(at, "", "%v, or check for an alias that refers to itself", errTooDeep)
	case r.budget < 0:
		r.Fail(at, "", "aliases repeat more than %d MiB; use fewer, or make what they stand for smaller", maxRepeated>>20)
	}
	return r.budget >= 0
}

func (r *yamlReader) scalarKind(y *yaml.Node, at Position) Kind {
	switch tag := y.ShortTag(); tag {
	case "!!null":
		return Null
	case "!!bool":
		return Bool
	case "!!int", "!!float":
		return Number
	default:
		if !strings.HasPrefix(tag, "!!") {
			r.Fail(at, "", `YAML reads a value that starts with "!" as a tag; put it in quotes`)
		}
		if y.Style == 0 && IsJSONNumber(y.Value) { // too large for the parser's own numbers
			return Number
		}
		return Text
	}
}

func (r *yamlReader) fillMap(n *Node, pairs []*yaml.Node, depth int) {
	var merged []*Node
	for i := 0; i+1 < len(pairs); i += 2 {
		key, value := r.convert(pairs[i], depth), r.convert(pairs[i+1], depth)
		switch isMerge := pairs[i].ShortTag() == "!!merge"; {
		case isMerge && value.Is(List):
			merged = append(merged, value.Items...)
		case isMerge:
			merged = append(merged, value)
		case key.Is(List) || key.Is(Map):
			r.Fail(key.At, "", "a key must be text; put it in quotes")
		default:
			value.Key, value.KeyAt = key.Text, key.At
			n.Items = append(n.Items, value)
		}
	}
	if r.budget < 0 {
		return // its keys were not read
	}
	r.dropRepeats(n)
	r.merge(n, merged)
}

// merge adds to n the keys that it lacks, each from the first map that has it.
func (r *yamlReader) merge(n *Node, maps []*Node) {
	if maps == nil {
		return
	}
	has := map[string]bool{}
	for _, item := range n.Items {
		has[item.Key] = true
	}
	for _, from := range maps {
		if !from.Is(Map) {
			r.Fail(from.At, "", `"<<" merges maps, not %s; write <<: *anchor`, from.Kind)
			continue
		}
		for _, item := range from.Items {
			if !has[item.Key] {
				n.Items, has[item.Key] = append(n.Items, item), true
			}
		}
	}
}

func (s *Source) yamlFault(err error) {
	var fault *yaml.LoadError
	if !errors.As(err, &fault) {
		s.Fail(Position{File: s.Name}, "", "not valid YAML: %v", err)
		return
	}
	mark, cause := fault.Mark, fault.Message
	// An unclosed quote or bracket is noticed far from where it was opened.
	unclosed := strings.Contains(cause, "end of stream") || strings.Contains(cause, "expected ':'") ||
		strings.Contains(cause, "expected ','") && mark.Line != fault.ContextMark.Line
	if unclosed && fault.ContextMark.Line > 0 {
		mark = fault.ContextMark
	}
	if strings.Contains(cause, "unknown anchor") {
		cause = "an alias names no anchor" // the name may be a password that starts with *
	}
	at := Position{File: s.Name, Line: mark.Line, Column: mark.Column}
	s.syntaxFault(at, "not valid YAML: "+cause, yamlFix(cause, s.line(at.Line)))
}

func yamlFix(cause, line string) string {
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch {
	case strings.Contains(indent, "\t") || strings.Contains(cause, "tab character"):
		return "indent with spaces, not tabs"
	case strings.Contains(cause, "escape") || strings.Contains(cause, "hexdecimal") || strings.Contains(cause, "hexadecimal"):
		return "put text with backslashes in single quotes"
	case strings.Contains(cause, "max depth"):
		return "flatten it"
	case strings.Contains(cause, "end of stream"):
		return "close the quote"
	case strings.Contains(cause, "expected ','") && strings.Contains(line, "${"):
		return `inside [ ] or { }, put a variable in quotes: "${NAME}"`
	case strings.Contains(cause, "expected ','"):
		return "add the missing comma or closing bracket"
	case strings.Contains(cause, "cannot start any token") || strings.Contains(cause, "alias") || strings.Contains(cause, "alphabetic"):
		return "put a value that starts with @, *, &, % or ` in quotes"
	case strings.Contains(cause, "mapping values"):
		return `check the indentation, and put a value that holds ": " in quotes`
	}
	return `check the indentation, and that each key is followed by ": "`
}

// FromYAML returns the tree of a part of a file that has been read without a fault, its aliases resolved.
func FromYAML(y *yaml.Node) *Node {
	reader := yamlReader{Source: &Source{Report: &Report{}}, budget: fsutil.MaxSize}
	return reader.convert(y, 0)
}
