package config

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

type kind int

const (
	nullKind kind = iota
	textKind
	numberKind
	boolKind
	listKind
	mapKind
)

func (k kind) String() string {
	return [...]string{"nothing", "text", "a number", "true or false", "a list", "a map"}[k]
}

// A node is a value of any of the file formats, with its place. The methods
// that only read accept a nil node, as a key that is absent.
type node struct {
	kind  kind
	at    Position
	text  string  // a scalar, as written
	items []*node // of a list or a map, in order

	key   string // its key, in a map
	keyAt Position

	foreign  bool     // a server entry in another client's dialect
	unusable *Problem // what such an entry asks for that maitre cannot do
}

func (n *node) is(k kind) bool { return n != nil && n.kind == k }

func (n *node) isScalar() bool { return n.is(textKind) || n.is(numberKind) || n.is(boolKind) }

func (n *node) isSet() bool { return n != nil && n.kind != nullKind }

func (n *node) scalar() string {
	if !n.isScalar() {
		return ""
	}
	return n.text
}

func (n *node) children() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

func (n *node) get(key string) *node {
	if n.is(mapKind) {
		for _, item := range n.items {
			if item.key == key {
				return item
			}
		}
	}
	return nil
}

func (n *node) hasAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n.get(key) != nil })
}

// lists reports whether n is a list that holds text.
func (n *node) lists(text string) bool {
	return slices.ContainsFunc(n.children(), func(item *node) bool { return item.scalar() == text })
}

// take removes a key and returns its value.
func (n *node) take(key string) *node {
	item := n.get(key)
	if item != nil {
		n.items = slices.DeleteFunc(n.items, func(other *node) bool { return other == item })
	}
	return item
}

// set puts value under key, in place of what was there.
func (n *node) set(key string, value *node) {
	if value == nil {
		return
	}
	n.take(key)
	value.key = key
	n.items = append(n.items, value)
}

// derive makes a node that is blamed on n's place.
func (n *node) derive(k kind, text string) *node {
	return &node{kind: k, text: text, at: n.at, keyAt: n.keyAt}
}

// ensure returns the value under key, after making it an empty one if need be.
func (n *node) ensure(key string, k kind) *node {
	if !n.get(key).isSet() {
		n.set(key, n.derive(k, ""))
	}
	return n.get(key)
}

// truth reads a boolean in the spellings that people use.
func (n *node) truth() (value, ok bool) {
	switch strings.ToLower(n.scalar()) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// appendJSON writes n, taking each string from textOf.
func (n *node) appendJSON(out []byte, textOf func(*node) string) []byte {
	switch n.kind {
	case textKind:
		return wire.AppendString(out, textOf(n))
	case numberKind:
		return appendNumber(out, n.text)
	case boolKind:
		value, _ := n.truth()
		return strconv.AppendBool(out, value)
	case listKind, mapKind:
		brackets := "[]"
		if n.kind == mapKind {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i, item := range n.items {
			if i > 0 {
				out = append(out, ',')
			}
			if n.kind == mapKind {
				out = append(wire.AppendString(out, item.key), ':')
			}
			out = item.appendJSON(out, textOf)
		}
		return append(out, brackets[1])
	default:
		return append(out, "null"...)
	}
}

// appendNumber keeps a number's digits, and respells only what JSON cannot say.
// Digits after a leading zero (a postcode, an id) stay text: octal is never meant.
func appendNumber(out []byte, text string) []byte {
	if isJSONNumber(text) {
		return append(out, text...)
	}
	plain := strings.TrimPrefix(strings.ReplaceAll(text, "_", ""), "+")
	digits := strings.TrimPrefix(plain, "-")
	if len(digits) > 1 && digits[0] == '0' && isDigit(digits[1]) {
		return wire.AppendString(out, text)
	}
	if whole, ok := new(big.Int).SetString(plain, 0); ok {
		return whole.Append(out, 10)
	}
	if f, err := strconv.ParseFloat(plain, 64); err == nil {
		if short := strconv.FormatFloat(f, 'g', -1, 64); isJSONNumber(short) {
			return append(out, short...)
		}
	}
	return wire.AppendString(out, text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// follow returns the node at path, or nil.
func (n *node) follow(path []string) *node {
	for _, key := range path {
		n = n.get(key)
	}
	return n
}

// with returns a copy of n that has value at path, or nothing there if value is nil.
func (n *node) with(path []string, value *node) *node {
	if len(path) == 0 {
		return value
	}
	out := &node{kind: mapKind, items: slices.Clone(n.children())}
	item := n.get(path[0]).with(path[1:], value)
	if item == nil {
		out.take(path[0])
		return out
	}
	item = new(*item)
	item.key = path[0]
	if i := slices.Index(out.items, n.get(path[0])); i >= 0 {
		out.items[i] = item
	} else {
		out.items = append(out.items, item)
	}
	return out
}

// same reports whether two trees say the same, in whatever order of keys.
func same(a, b *node) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a.kind != b.kind || len(a.items) != len(b.items):
		return false
	case a.isScalar():
		return a.text == b.text
	}
	for i, item := range a.items {
		other := b.items[i]
		if a.kind == mapKind && other.key != item.key {
			other = b.get(item.key)
		}
		if !same(item, other) {
			return false
		}
	}
	return true
}

// itemAt returns the place of a list's item. One word stands for a list of one.
func (n *node) itemAt(i int) Position {
	if i < len(n.items) {
		return n.items[i].at
	}
	return n.at
}
