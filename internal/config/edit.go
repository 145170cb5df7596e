package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// An Edit sets or removes one key.
type Edit struct {
	// Path leads through maps to the key. One that starts with "servers" and a
	// name leads to that server, whichever block holds it.
	Path []string
	// Value is JSON. Nil removes the key, with the parents that this leaves empty,
	// except those that mean something when empty: a profile, a variant, a value.
	Value wire.Value
}

// Splice applies edits, in order, to data, which is the file at path. It changes
// their own text and keeps the rest byte for byte. It refuses a result that says
// anything but what was asked, or that does not load.
func Splice(path string, data []byte, edits []Edit) ([]byte, error) {
	if err := refuseNewer(path, data); err != nil {
		return nil, err
	}
	s := newSource(path)
	root := s.read(data)
	if root == nil {
		return nil, s.err()
	}
	name := cmp.Or(path, "the config")
	if s.format == tomlFormat {
		return nil, fmt.Errorf(`%s is TOML, which maitre reads but does not edit; move its servers to a maitre.yaml with "maitre init --from"`, name)
	}
	d := &draft{name: path, format: s.format, text: string(s.text), root: root, ends: lineEndsOf(string(fsutil.Decode(data)))}
	for _, edit := range edits {
		if err := d.apply(edit); err != nil {
			return nil, fmt.Errorf("%s: cannot edit %s: %w", name, dotted(edit.Path), err)
		}
	}
	out := data
	if d.text != string(s.text) {
		out = fsutil.EncodeLike(data, d.ends.restore(d.text))
	}
	if _, err := Parse(path, out); err != nil {
		return nil, fmt.Errorf("the edit is refused, as the file would not load: %w", err)
	}
	return out, nil
}

// Lookup returns what data says at keyPath, as JSON with its variables unexpanded,
// or nil if it says nothing. The path reads as an Edit's does.
func Lookup(path string, data []byte, keyPath []string) (wire.Value, error) {
	s := newSource(path)
	root := s.read(data)
	if root == nil {
		return nil, s.err()
	}
	d := &draft{name: path, format: s.format, text: string(s.text), root: root}
	n := root.follow(d.locate(keyPath))
	if n == nil {
		return nil, nil
	}
	if len(d.locateDeclared(keyPath)) == 2 { // the rule, without what the tool runs
		n = &node{kind: mapKind, items: slices.DeleteFunc(slices.Clone(n.items), func(item *node) bool { return !hasKey[Tool](item.key) })}
	}
	return n.appendJSON(nil, (*node).scalar), nil
}

// EscapeValue makes a value safe to put where variables expand: its texts then load as they are.
func EscapeValue(v wire.Value) wire.Value {
	switch {
	case v.IsString() && EscapeText(v.Text()) != v.Text():
		return wire.String(EscapeText(v.Text()))
	case v.IsArray():
		return v.MapItems(EscapeValue)
	case v.IsObject():
		return v.MapMembers(func(_ string, member wire.Value) wire.Value { return EscapeValue(member) })
	}
	return v
}

// A draft is a file in the course of being edited.
type draft struct {
	name   string
	format format
	text   string // as UTF-8 with plain line ends
	root   *node  // what text means
	ends   *lineEnds
}

var errLayout = errors.New("it is laid out in a way that maitre cannot change safely; make this edit by hand")

func (d *draft) apply(edit Edit) error {
	if len(edit.Path) == 0 {
		return errors.New("the edit names no key; give its path")
	}
	if len(d.locateDeclared(edit.Path)) == 2 {
		return errors.New(`that would replace the tool itself; change it under "tools" in the file`)
	}
	path := d.locate(edit.Path)
	if edit.Value == nil {
		return d.removeAndPrune(path, edit.Path)
	}
	s := &source{report: &report{}, format: jsonFormat, text: bytes.Clone(edit.Value)}
	value := s.readJSON()
	if value == nil || s.err() != nil {
		return errors.New("the new value is not JSON; put text in double quotes")
	}
	for i := 1; i < len(path); i++ {
		if parent := d.root.follow(path[:i]); parent.isSet() && !parent.is(mapKind) {
			return fmt.Errorf("%s holds %s, not a map; set it as a whole", dotted(path[:i]), parent.kind)
		}
	}
	if err := d.set(path, value); err != nil {
		return err
	}
	return d.checkEffect(edit.Path, value)
}

// set changes a map key by key where it can, so that the comments in it stay.
func (d *draft) set(path []string, value *node) error {
	old := d.root.follow(path)
	if !keepsOrder(old, value) {
		if same(old, value) && !value.is(mapKind) {
			return nil
		}
		return d.rewrite(target{path: path, value: value}, d.root.with(path, value))
	}
	for _, item := range value.items {
		if err := d.set(append(slices.Clip(path), item.key), item); err != nil {
			return err
		}
	}
	for _, item := range old.items {
		if gone := append(slices.Clip(path), item.key); value.get(item.key) == nil {
			if err := d.rewrite(target{path: gone}, d.root.with(gone, nil)); err != nil {
				return err
			}
		}
	}
	return nil
}

// keepsOrder reports whether adding keys at the end of old, and removing some, gives value.
func keepsOrder(old, value *node) bool {
	if !old.is(mapKind) || !value.is(mapKind) || len(value.items) == 0 && len(old.items) > 0 {
		return false
	}
	next := 0
	for _, item := range old.items {
		if value.get(item.key) != nil {
			if value.items[next].key != item.key {
				return false
			}
			next++
		}
	}
	return true
}

// removeAndPrune takes the key's path in the file, and in maitre's own spelling.
func (d *draft) removeAndPrune(path, own []string) error {
	if d.root.follow(path) == nil {
		return nil
	}
	for len(path) > 1 && len(d.root.follow(path[:len(path)-1]).items) == 1 {
		parent := path[:len(path)-1]
		if own = own[:max(len(own)-1, 0)]; len(own) == 0 || len(own) == 1 && !slices.Equal(own, parent) {
			break // another client's block stays
		}
		switch whenEmpty(own) {
		case emptyIsValue:
			return d.set(parent, &node{kind: mapKind})
		case emptyIsEntry:
			return d.rewrite(target{path: path}, d.root.with(path, nil), d.root.with(parent, &node{}))
		case emptyIsNothing:
			path = parent
		}
	}
	return d.rewrite(target{path: path, keepComments: true}, d.root.with(path, nil))
}

// rewrite takes the first way of making the change whose text means one of wanted.
func (d *draft) rewrite(t target, wanted ...*node) error {
	text, err := d.clearWay(t)
	if err != nil {
		return err
	}
	for _, how := range []manner{{}, {quoted: true}, {first: true}, {quoted: true, first: true}, {wide: true}} {
		changed := d.layOut(text, how).change(t)
		if root := d.meaning(changed); slices.ContainsFunc(wanted, func(want *node) bool { return same(root, want) }) {
			if t.value == nil {
				changed = d.tidy(changed, root, t.path)
			}
			d.ends.track(d.text, changed)
			d.text, d.root = changed, root
			return nil
		}
	}
	return errLayout
}

// meaning returns the tree of text, or nil if it does not parse.
func (d *draft) meaning(text string) *node {
	s := newSource(d.name)
	if root := s.read([]byte(text)); s.format == d.format {
		return root
	}
	return nil
}
