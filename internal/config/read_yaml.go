package config

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	// maxRepeated bounds what all aliases together stand for, in bytes of text plus nodeWeight for each value.
	maxRepeated = 16 << 20
	nodeWeight  = 32
)

// A yamlReader copies a YAML tree, with aliases and merge keys resolved.
type yamlReader struct {
	*source
	budget int        // bytes that aliases may still repeat; negative once a limit was reported
	alias  *yaml.Node // the outermost one that is being resolved
}

func (s *source) readYAML() *node {
	reader := yamlReader{source: s, budget: maxRepeated}
	decoder := yaml.NewDecoder(bytes.NewReader(s.text))
	var root *node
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
		case !root.isSet():
			root = next
		case next.isSet():
			s.fail(next.at, "", `a second YAML document starts here; remove the "---" above it`)
		}
	}
}

func (r *yamlReader) convert(y *yaml.Node, depth int) *node {
	n := &node{at: Position{File: r.name, Line: y.Line, Column: y.Column}, text: y.Value}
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
		n.kind = listKind
		for _, item := range y.Content {
			n.items = append(n.items, r.convert(item, depth+1))
		}
	case yaml.MappingNode:
		n.kind = mapKind
		r.fillMap(n, y.Content, depth+1)
	default:
		n.kind = r.scalarKind(y, n.at)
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
	switch at := (Position{File: r.name, Line: y.Line, Column: y.Column}); {
	case depth > maxDepth:
		r.budget = -1
		r.fail(at, "", "%v, or check for an alias that refers to itself", errTooDeep)
	case r.budget < 0:
		r.fail(at, "", "aliases repeat more than %d MiB; use fewer, or make what they stand for smaller", maxRepeated>>20)
	}
	return r.budget >= 0
}

func (r *yamlReader) scalarKind(y *yaml.Node, at Position) kind {
	switch tag := y.ShortTag(); tag {
	case "!!null":
		return nullKind
	case "!!bool":
		return boolKind
	case "!!int", "!!float":
		return numberKind
	default:
		if !strings.HasPrefix(tag, "!!") {
			r.fail(at, "", `YAML reads a value that starts with "!" as a tag; put it in quotes`)
		}
		if y.Style == 0 && isJSONNumber(y.Value) { // too large for the parser's own numbers
			return numberKind
		}
		return textKind
	}
}

func (r *yamlReader) fillMap(n *node, pairs []*yaml.Node, depth int) {
	var merged []*node
	for i := 0; i+1 < len(pairs); i += 2 {
		key, value := r.convert(pairs[i], depth), r.convert(pairs[i+1], depth)
		switch isMerge := pairs[i].ShortTag() == "!!merge"; {
		case isMerge && value.is(listKind):
			merged = append(merged, value.items...)
		case isMerge:
			merged = append(merged, value)
		case key.is(listKind) || key.is(mapKind):
			r.fail(key.at, "", "a key must be text; put it in quotes")
		default:
			value.key, value.keyAt = key.text, key.at
			n.items = append(n.items, value)
		}
	}
	if r.budget < 0 {
		return // its keys were not read
	}
	r.dropRepeats(n)
	r.merge(n, merged)
}

// merge adds to n the keys that it lacks, each from the first map that has it.
func (r *yamlReader) merge(n *node, maps []*node) {
	if maps == nil {
		return
	}
	has := map[string]bool{}
	for _, item := range n.items {
		has[item.key] = true
	}
	for _, from := range maps {
		if !from.is(mapKind) {
			r.fail(from.at, "", `"<<" merges maps, not %s; write <<: *anchor`, from.kind)
			continue
		}
		for _, item := range from.items {
			if !has[item.key] {
				n.items, has[item.key] = append(n.items, item), true
			}
		}
	}
}

func (s *source) yamlFault(err error) {
	var fault *yaml.LoadError
	if !errors.As(err, &fault) {
		s.fail(Position{File: s.name}, "", "not valid YAML: %v", err)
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
	at := Position{File: s.name, Line: mark.Line, Column: mark.Column}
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
