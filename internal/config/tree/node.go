package tree

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A Kind is the type of a node's value.
type Kind int

// The kinds.
const (
	Null Kind = iota
	Text
	Number
	Bool
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"nothing", "text", "a number", "true or false", "a list", "a map"}[k]
}

// A Node is a value of any of the file formats, with its place. The methods
// that only read accept a nil node, as a key that is absent.
type Node struct {
	Kind  Kind
	At    Position
	Text  string  // a scalar, as written
	Items []*Node // of a list or a map, in order

	Key   string // its key, in a map
	KeyAt Position

	Foreign  bool     // set by package config on a server entry in another client's dialect
	Unusable *Problem // what such an entry asks for that maitre cannot do
}

// Is reports whether n is present and of kind k.
func (n *Node) Is(k Kind) bool { return n != nil && n.Kind == k }

// IsScalar reports whether n is a text, a number or a boolean.
func (n *Node) IsScalar() bool { return n.Is(Text) || n.Is(Number) || n.Is(Bool) }

// IsSet reports whether n is neither absent nor null.
func (n *Node) IsSet() bool { return n != nil && n.Kind != Null }

// Scalar returns the text of a scalar, or "".
func (n *Node) Scalar() string {
	if !n.IsScalar() {
		return ""
	}
	return n.Text
}

// Children returns the items of a list or a map.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// Get returns the value under key, or nil.
func (n *Node) Get(key string) *Node {
	if n.Is(Map) {
		for _, item := range n.Items {
			if item.Key == key {
				return item
			}
		}
	}
	return nil
}

// HasAny reports whether n has one of keys.
func (n *Node) HasAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n.Get(key) != nil })
}

// Contains reports whether n is a list that holds text.
func (n *Node) Contains(text string) bool {
	return slices.ContainsFunc(n.Children(), func(item *Node) bool { return item.Scalar() == text })
}

// Take removes a key and returns its value.
func (n *Node) Take(key string) *Node {
	item := n.Get(key)
	if item != nil {
		n.Items = slices.DeleteFunc(n.Items, func(other *Node) bool { return other == item })
	}
	return item
}

// Set puts value under key, in place of what was there.
func (n *Node) Set(key string, value *Node) {
	if value == nil {
		return
	}
	n.Take(key)
	value.Key = key
	n.Items = append(n.Items, value)
}

// Derive makes a node that is blamed on n's place.
func (n *Node) Derive(k Kind, text string) *Node {
	return &Node{Kind: k, Text: text, At: n.At, KeyAt: n.KeyAt}
}

// Ensure returns the value under key, after making it an empty one if need be.
func (n *Node) Ensure(key string, k Kind) *Node {
	if !n.Get(key).IsSet() {
		n.Set(key, n.Derive(k, ""))
	}
	return n.Get(key)
}

// Bool reads a boolean in the spellings that people use.
func (n *Node) Bool() (value, ok bool) {
	switch strings.ToLower(n.Scalar()) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// AppendJSON writes n, taking each string from textOf.
func (n *Node) AppendJSON(out []byte, textOf func(*Node) string) []byte {
	switch n.Kind {
	case Text:
		return wire.AppendString(out, textOf(n))
	case Number:
		return appendNumber(out, n.Text)
	case Bool:
		value, _ := n.Bool()
		return strconv.AppendBool(out, value)
	case List, Map:
		brackets := "[]"
		if n.Kind == Map {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i, item := range n.Items {
			if i > 0 {
				out = append(out, ',')
			}
			if n.Kind == Map {
				out = append(wire.AppendString(out, item.Key), ':')
			}
			out = item.AppendJSON(out, textOf)
		}
		return append(out, brackets[1])
	default:
		return append(out, "null"...)
	}
}

// appendNumber keeps a number's digits, and rewrites only what JSON cannot say.
// Digits after a leading zero (a postcode, an id) stay text: octal is never meant.
func appendNumber(out []byte, text string) []byte {
	if IsJSONNumber(text) {
		return append(out, text...)
	}
	plain := strings.TrimPrefix(strings.ReplaceAll(text, "_", ""), "+")
	digits := strings.TrimPrefix(plain, "-")
	if len(digits) > 1 && digits[0] == '0' && digits[1]-'0' < 10 {
		return wire.AppendString(out, text)
	}
	if whole, ok := new(big.Int).SetString(plain, 0); ok {
		return whole.Append(out, 10)
	}
	if f, err := strconv.ParseFloat(plain, 64); err == nil {
		if short := strconv.FormatFloat(f, 'g', -1, 64); IsJSONNumber(short) {
			return append(out, short...)
		}
	}
	return wire.AppendString(out, text)
}

// Follow returns the node at path, or nil.
func (n *Node) Follow(path []string) *Node {
	for _, key := range path {
		n = n.Get(key)
	}
	return n
}

// With returns a copy of n that has value at path, or nothing there if value is nil.
func (n *Node) With(path []string, value *Node) *Node {
	if len(path) == 0 {
		return value
	}
	out := &Node{Kind: Map, Items: slices.Clone(n.Children())}
	item := n.Get(path[0]).With(path[1:], value)
	if item == nil {
		out.Take(path[0])
		return out
	}
	item = new(*item)
	item.Key = path[0]
	if i := slices.Index(out.Items, n.Get(path[0])); i >= 0 {
		out.Items[i] = item
	} else {
		out.Items = append(out.Items, item)
	}
	return out
}

// Equal reports whether two trees say the same, in whatever order of keys.
func Equal(a, b *Node) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a.Kind != b.Kind || len(a.Items) != len(b.Items):
		return false
	case a.IsScalar():
		return a.Text == b.Text
	}
	for i, item := range a.Items {
		other := b.Items[i]
		if a.Kind == Map && other.Key != item.Key {
			other = b.Get(item.Key)
		}
		if !Equal(item, other) {
			return false
		}
	}
	return true
}

// ItemAt returns the place of a list's item. One word stands for a list of one.
func (n *Node) ItemAt(i int) Position {
	if i < len(n.Items) {
		return n.Items[i].At
	}
	return n.At
}
