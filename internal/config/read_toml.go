package config

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A tomlReader builds a tree whose tables can be added to from anywhere in the file.
type tomlReader struct {
	*source
	members map[tomlKey]*node
}

type tomlKey struct {
	table *node
	key   string
}

// readTOML has the decoder check the file, then walks it again for order and positions.
func (s *source) readTOML() *node {
	if err := toml.Unmarshal(s.text, new(map[string]any)); err != nil {
		at := Position{File: s.name}
		if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.Line, at.Column = fault.Position()
		}
		s.syntaxFault(at, "not valid TOML: "+strings.TrimPrefix(err.Error(), "toml: "),
			"write each key once, as key = \"text\", with single quotes around backslashes")
		return nil
	}
	root := &node{kind: mapKind, at: s.position(0)}
	table, reader := root, tomlReader{s, map[tomlKey]*node{}}
	var parser unstable.Parser
	parser.Reset(s.text)
	for parser.NextExpression() {
		switch e := parser.Expression(); e.Kind {
		case unstable.Table:
			table = reader.reach(root, e)
		case unstable.ArrayTable:
			list := reader.reach(root, e)
			table = list.derive(mapKind, "")
			list.kind, list.items = listKind, append(list.items, table)
		case unstable.KeyValue:
			reader.fillFromTOML(reader.reach(table, e), e.Value())
		default:
		}
	}
	if deep := nodeBelow(root, maxDepth); deep != nil {
		s.fail(deep.at, "", "%v", errTooDeep)
	}
	return root
}

// nodeBelow returns a node that is more than depth levels under n, or nil.
func nodeBelow(n *node, depth int) *node {
	if depth < 0 {
		return n
	}
	for _, item := range n.items {
		if deep := nodeBelow(item, depth-1); deep != nil {
			return deep
		}
	}
	return nil
}

// reach follows an expression's dotted key down from n, making maps on the way.
func (s tomlReader) reach(n *node, expression *unstable.Node) *node {
	for keys := expression.Key(); keys.Next(); {
		if n.kind == listKind && len(n.items) > 0 {
			n = n.items[len(n.items)-1]
		}
		key := string(keys.Node().Data)
		place := tomlKey{n, key}
		if s.members[place] == nil {
			at := s.position(int(keys.Node().Raw.Offset))
			s.members[place] = &node{kind: mapKind, key: key, at: at, keyAt: at}
			n.items = append(n.items, s.members[place])
		}
		n = s.members[place]
	}
	return n
}

func (s tomlReader) fillFromTOML(n *node, value *unstable.Node) {
	if value.Raw.Length > 0 {
		n.at = s.position(int(value.Raw.Offset))
	}
	switch value.Kind {
	case unstable.InlineTable:
		n.kind = mapKind
		for pairs := value.Children(); pairs.Next(); {
			s.fillFromTOML(s.reach(n, pairs.Node()), pairs.Node().Value())
		}
	case unstable.Array:
		n.kind = listKind
		for elements := value.Children(); elements.Next(); {
			item := n.derive(nullKind, "")
			s.fillFromTOML(item, elements.Node())
			n.items = append(n.items, item)
		}
	case unstable.Integer, unstable.Float:
		n.kind, n.text = numberKind, string(value.Data)
	case unstable.Bool:
		n.kind, n.text = boolKind, string(value.Data)
	default:
		n.kind, n.text = textKind, string(value.Data)
	}
}
