package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config/tree"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A tomlDocument is a TOML file, cut into its expressions.
type tomlDocument struct {
	expressions    []expression
	tree           map[string]any // what the pieces should add up to
	block, newline string
	original       []byte // for its encoding
}

// An expression is the text of one table header, key or comment, with the blank lines after it.
type expression struct {
	text     string
	server   string // whose entry it is part of, if any
	isHeader bool
}

func parseTOML(original []byte, block string) (*tomlDocument, error) {
	data := fsutil.Decode(original)
	d := &tomlDocument{original: original, block: block, newline: lineEnd(data), tree: map[string]any{}}
	if err := tree.CheckLimits(".toml", data); err != nil {
		return nil, err
	}
	if err := toml.Unmarshal(data, &d.tree); err != nil {
		if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := fault.Position()
			return nil, fmt.Errorf("not valid TOML at line %d, column %d", line, column)
		}
		return nil, errors.New("not valid TOML")
	}
	if d.tree[block] == nil {
		d.tree[block] = map[string]any{}
	}
	if d.servers() == nil {
		return nil, fmt.Errorf("%q is not a table", block)
	}
	d.split(data)
	return d, nil
}

func (d *tomlDocument) split(data []byte) {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset(data)
	var table []string
	var current expression
	start := 0
	for parser.NextExpression() {
		e := parser.Expression()
		path, offset := keyOf(e)
		next := expression{isHeader: e.Kind == unstable.Table || e.Kind == unstable.ArrayTable}
		if next.isHeader {
			table = path
		} else if e.Kind == unstable.KeyValue {
			path = slices.Concat(table, path)
		}
		if len(path) > 1 && path[0] == d.block {
			next.server = path[1]
		}
		line := bytes.LastIndexByte(data[:offset], '\n') + 1
		current.text = string(data[start:line])
		d.expressions, current, start = append(d.expressions, current), next, line
	}
	current.text = string(data[start:])
	d.expressions = append(d.expressions, current)
}

// keyOf returns an expression's dotted key, and an offset in its first line.
func keyOf(e *unstable.Node) (path []string, offset uint32) {
	if e.Kind == unstable.Comment {
		return nil, e.Raw.Offset
	}
	for keys := e.Key(); keys.Next(); {
		path, offset = append(path, string(keys.Node().Data)), keys.Node().Raw.Offset
	}
	return path, offset
}

func (d *tomlDocument) servers() map[string]any {
	servers, _ := d.tree[d.block].(map[string]any)
	return servers
}

// asJSON gives nothing for a value that JSON cannot hold, such as nan.
func asJSON(v any) wire.Value {
	data, _ := json.Marshal(v)
	return data
}

func (d *tomlDocument) root() wire.Value { return asJSON(d.tree) }

func (d *tomlDocument) members() []member {
	var names []string
	for _, p := range d.expressions {
		names = append(names, p.server)
	}
	var members []member
	left := maps.Clone(d.servers())
	for _, name := range append(names, slices.Sorted(maps.Keys(left))...) {
		if value, ok := left[name]; ok {
			members = append(members, member{name, asJSON(value), d.textOf(name)})
			delete(left, name)
		}
	}
	return members
}

// textOf gives an entry as tables that can stand anywhere in a file.
func (d *tomlDocument) textOf(name string) string {
	ofEntry := slices.DeleteFunc(slices.Clone(d.expressions), func(p expression) bool { return p.server != name })
	if len(ofEntry) == 0 || !ofEntry[0].isHeader {
		m, _ := d.format(name, asJSON(d.servers()[name])) // spell does not fail
		return m.text
	}
	return joinText(ofEntry)
}

func (d *tomlDocument) remove(name string) {
	d.expressions = slices.DeleteFunc(d.expressions, func(p expression) bool { return p.server == name })
	delete(d.servers(), name)
}

func joinText(expressions []expression) string {
	var text strings.Builder
	for _, p := range expressions {
		text.WriteString(p.text)
	}
	return text.String()
}

func (d *tomlDocument) add(m member) error {
	entry, err := parseTOML([]byte(m.text), d.block)
	if err != nil {
		return err
	}
	for text := joinText(d.expressions); text != "" && !strings.HasSuffix(text, "\n"+d.newline); text += d.newline {
		d.expressions = append(d.expressions, expression{text: d.newline})
	}
	d.expressions = append(d.expressions, entry.expressions...)
	d.servers()[m.name] = entry.servers()[m.name]
	return nil
}

func (d *tomlDocument) format(name string, value wire.Value) (member, error) {
	text := "[" + d.block + "." + tomlKey(name) + "]" + d.newline
	for _, m := range value.Object() {
		text += tomlKey(m.Key.Text()) + " = " + tomlValue(m.Value) + d.newline
	}
	return member{name, value, text}, nil
}

func tomlKey(key string) string {
	if prose.IsName(key, "_-") {
		return key
	}
	return string(wire.String(key))
}

func tomlValue(v wire.Value) string {
	var parts []string
	switch {
	case v.IsArray():
		for _, item := range v.Items() {
			parts = append(parts, tomlValue(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case v.IsObject():
		for _, m := range v.Object() {
			parts = append(parts, tomlKey(m.Key.Text())+" = "+tomlValue(m.Value))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	return string(v)
}

func (d *tomlDocument) bytes() ([]byte, error) {
	data := fsutil.EncodeLike(d.original, []byte(joinText(d.expressions)))
	if again, err := parseTOML(data, d.block); err != nil || !bytes.Equal(again.root(), d.root()) {
		return nil, fmt.Errorf("its layout cannot be edited safely; write each server as a [%s.NAME] table", d.block)
	}
	return data, nil
}
