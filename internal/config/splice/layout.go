package splice

import (
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v4"

	"github.com/maitre-mcp/maitre/internal/config/tree"
)

// A layout says where each value of a text is written.
type layout struct {
	style
	text    string
	json    bool
	root    *span   // nil in a file with no value
	aliases []*span // in the text's order
	step    string  // one level of the file's indentation

	isPlaceholder func(path []string) bool // see New
	lines         []int                    // where each starts, as the YAML parser counts them
}

// A style is a way to write a change, for where the most readable one would be misread.
type style struct {
	quoted bool // no block scalars
	first  bool // a new key goes before the others
	wide   bool // a removal leaves no blank line, and takes no line end, that a block scalar above would miss or gain
}

// A span is the text of one value.
type span struct {
	start, body, end int // its anchor and tag lie between start and body
	isMap, isList    bool
	flow             bool // a map or list in brackets
	inFlow           bool // it stands inside brackets
	items            []*span
	yaml             *yaml.Node // empty in JSON

	// In a map:
	key      string
	isMerge  bool
	keyStart int
	colon    int // just past it, or past the key where there is none
}

// get returns the map's own entry for key. In JSON the last of several counts.
func (s *span) get(key string) *span {
	var found *span
	for _, item := range s.items {
		if s.isMap && item.key == key && !item.isMerge {
			found = item
		}
	}
	return found
}

func (s *span) isBlock() bool { return (s.isMap || s.isList) && !s.flow }

func (s *span) isBlockScalar() bool { return s.yaml.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

// layOut takes text that is known to parse.
func (d *Draft) layOut(text string, how style) *layout {
	l := &layout{style: how, text: text, json: d.source.Format == tree.JSON, step: "  ", isPlaceholder: d.isPlaceholder}
	if l.json {
		if value, err := hujson.Parse([]byte(text + "\n")); err == nil {
			l.root = l.jsonSpan(value)
		}
	} else {
		l.readYAML()
	}
	if l.root != nil {
		l.findStep()
	}
	return l
}

func (l *layout) findStep() {
	for _, item := range l.root.items {
		outer, inner := l.root.body, item.keyStart
		if !l.root.flow && item.isMap && len(item.items) > 0 {
			outer, inner = item.keyStart, item.items[0].keyStart
		}
		if step := strings.TrimPrefix(l.indent(inner), l.indent(outer)); step != "" {
			l.step = step
			return
		}
	}
}

func (l *layout) jsonSpan(value hujson.Value) *span {
	s := &span{start: value.StartOffset, body: value.StartOffset, end: value.EndOffset, inFlow: true, yaml: &yaml.Node{}}
	if object, ok := value.Value.(*hujson.Object); ok {
		s.isMap, s.flow = true, true
		for _, member := range object.Members {
			item := l.jsonSpan(member.Value)
			name, _ := member.Name.Value.(hujson.Literal)
			item.key, item.keyStart, item.colon = name.String(), member.Name.StartOffset, l.skipBlank(member.Name.EndOffset)+1
			s.items = append(s.items, item)
		}
	}
	return s
}

func (l *layout) readYAML() {
	l.lines = []int{0}
	for i, r := range l.text {
		if isYAMLBreak(r) {
			l.lines = append(l.lines, i+utf8.RuneLen(r))
		}
	}
	decoder := yaml.NewDecoder(strings.NewReader(l.text))
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return
		}
		if len(document.Content) > 0 && document.Content[0].Kind == yaml.MappingNode {
			l.root = l.yamlSpan(document.Content[0], false)
			return
		}
	}
}

func isYAMLBreak(r rune) bool { return r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' }

// offset finds a node, whose column counts characters.
func (l *layout) offset(y *yaml.Node) int {
	if y.Line < 1 || y.Line > len(l.lines) {
		return len(l.text)
	}
	at := l.lines[y.Line-1]
	for range y.Column - 1 {
		_, size := utf8.DecodeRuneInString(l.text[at:])
		at += size
	}
	return at
}

// yamlSpan works out where a node ends, which the parser does not say.
func (l *layout) yamlSpan(y *yaml.Node, inFlow bool) *span {
	s := &span{start: l.offset(y), yaml: y, inFlow: inFlow, isMap: y.Kind == yaml.MappingNode, isList: y.Kind == yaml.SequenceNode}
	s.flow = (s.isMap || s.isList) && y.Style&yaml.FlowStyle != 0
	s.body, s.end = s.start, s.start
	for l.at(s.body) == '&' || l.at(s.body) == '!' {
		s.end = l.skipUntil(s.body, " \t\n,[]{}")
		s.body = l.skipBlank(s.end)
	}
	switch y.Kind {
	case yaml.AliasNode:
		s.end = min(s.start+1+len(y.Value), len(l.text))
		l.aliases = append(l.aliases, s)
	case yaml.ScalarNode:
		l.measureScalar(s)
	default:
		l.measureItems(s)
	}
	return s
}

func (l *layout) measureItems(s *span) {
	inFlow := s.inFlow || s.flow
	for rest := s.yaml.Content; len(rest) > 0; rest = rest[1:] {
		item := l.yamlSpan(rest[0], inFlow)
		if key := item; s.isMap {
			rest = rest[1:]
			item = l.yamlSpan(rest[0], inFlow)
			item.key, item.keyStart, item.colon = key.yaml.Value, key.start, key.end
			item.isMerge = key.yaml.ShortTag() == "!!merge"
			if key.yaml.Alias != nil {
				item.key = key.yaml.Alias.Value
			}
			if next := l.skipBlank(key.end); l.at(next) == ':' {
				item.colon = next + 1
			}
			if item.start == item.end {
				item.start, item.body, item.end = item.colon, item.colon, item.colon
			}
		}
		s.items, s.end = append(s.items, item), item.end
	}
	// One pair in a list has no brackets of its own.
	if !s.flow || len(s.items) > 0 && s.isMap && l.at(s.body) != '{' {
		return
	}
	closing := l.skipBlank(max(s.end, s.body+1))
	if l.at(closing) == ',' {
		closing = l.skipBlank(closing + 1)
	}
	s.end = min(closing+1, len(l.text))
}

func (l *layout) measureScalar(s *span) {
	switch {
	case s.yaml.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0:
		s.end = l.skipQuoted(s.body)
	case s.isBlockScalar():
		s.end = l.lineEnd(l.skipWords(l.lineEnd(s.body), s.yaml.Value))
		// Blank lines that it keeps are its own.
		last := s.yaml.Value[len(strings.TrimRight(s.yaml.Value, " \t\n")):]
		for range strings.Count(strings.TrimSuffix(last, "\n"), "\n") {
			s.end = l.lineEnd(s.end + 1)
		}
	case s.yaml.Value == "":
		s.body = s.end
	default:
		s.end = l.skipWords(s.body, s.yaml.Value)
	}
}
