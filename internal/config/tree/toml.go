package tree

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A tomlReader builds a tree whose tables can be added to from anywhere in the file.
type tomlReader struct {
	*Source
	members map[tomlKey]*Node
}

type tomlKey struct {
	table *Node
	key   string
}

// readTOML has the decoder check the file, then walks it again for order and positions.
func (s *Source) readTOML() *Node {
	if err := toml.Unmarshal(s.Text, new(map[string]any)); err != nil {
		at := Position{File: s.Name}
		if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.Line, at.Column = fault.Position()
		}
		s.syntaxFault(at, "not valid TOML: "+strings.TrimPrefix(err.Error(), "toml: "),
			"write each key once, as key = \"text\", with single quotes around backslashes")
		return nil
	}
	root := &Node{Kind: Map, At: s.position(0)}
	table, reader := root, tomlReader{s, map[tomlKey]*Node{}}
	var parser unstable.Parser
	parser.Reset(s.Text)
	for parser.NextExpression() {
		switch e := parser.Expression(); e.Kind {
		case unstable.Table:
			table = reader.reach(root, e)
		case unstable.ArrayTable:
			list := reader.reach(root, e)
			table = list.Derive(Map, "")
			list.Kind, list.Items = List, append(list.Items, table)
		case unstable.KeyValue:
			reader.fillFromTOML(reader.reach(table, e), e.Value())
		default:
		}
	}
	if deep := nodeBelow(root, MaxDepth); deep != nil {
		s.Fail(deep.At, "", "%v", errTooDeep)
	}
	return root
}

// nodeBelow returns a node that is more than depth levels under n, or nil.
func nodeBelow(n *Node, depth int) *Node {
	if depth < 0 {
		return n
	}
	for _, item := range n.Items {
		if deep := nodeBelow(item, depth-1); deep != nil {
			return deep
		}
	}
	return nil
}

// reach follows an expression's dotted key down from n, making maps on the way.
func (s tomlReader) reach(n *Node, expression *unstable.Node) *Node {
	for keys := expression.Key(); keys.Next(); {
		if n.Kind == List && len(n.Items) > 0 {
			n = n.Items[len(n.Items)-1]
		}
		key := string(keys.Node().Data)
		place := tomlKey{n, key}
		if s.members[place] == nil {
			at := s.position(int(keys.Node().Raw.Offset))
			s.members[place] = &Node{Kind: Map, Key: key, At: at, KeyAt: at}
			n.Items = append(n.Items, s.members[place])
		}
		n = s.members[place]
	}
	return n
}

func (s tomlReader) fillFromTOML(n *Node, value *unstable.Node) {
	if value.Raw.Length > 0 {
		n.At = s.position(int(value.Raw.Offset))
	}
	switch value.Kind {
	case unstable.InlineTable:
		n.Kind = Map
		for pairs := value.Children(); pairs.Next(); {
			s.fillFromTOML(s.reach(n, pairs.Node()), pairs.Node().Value())
		}
	case unstable.Array:
		n.Kind = List
		for elements := value.Children(); elements.Next(); {
			item := n.Derive(Null, "")
			s.fillFromTOML(item, elements.Node())
			n.Items = append(n.Items, item)
		}
	case unstable.Integer, unstable.Float:
		n.Kind, n.Text = Number, string(value.Data)
	case unstable.Bool:
		n.Kind, n.Text = Bool, string(value.Data)
	default:
		n.Kind, n.Text = Text, string(value.Data)
	}
}
