package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/config/tree"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A jsonDocument is JSON that may have comments and trailing commas. It is not edited with
// package splice, which sets values: Connect must keep the comment beside an entry that it
// removes, and Undo puts an entry back with the comments inside it.
type jsonDocument struct {
	tree              hujson.Value
	top               *hujson.Object
	block             string
	newline, indented string
	original          []byte // for its encoding
}

func parseJSONC(original []byte, block string) (*jsonDocument, error) {
	data := fsutil.Decode(original)
	d := &jsonDocument{original: original, block: block, newline: lineEnd(data), indented: "  "}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}\n")
	}
	if !bytes.HasSuffix(data, []byte("\n")) && bytes.Contains(data[bytes.LastIndexByte(data, '}')+1:], []byte("//")) {
		data = slices.Concat(data, []byte(d.newline)) // the parser wants a last comment ended
	}
	if err := tree.CheckLimits(".json", data); err != nil {
		return nil, err
	}
	var err error
	if d.tree, err = hujson.Parse(data); err != nil {
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return nil, fmt.Errorf("not valid UTF-8 JSON at %s", place)
	}
	var ok bool
	d.top, ok = d.tree.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	if servers := d.root().Get(block); servers.IsSet() && !servers.IsObject() {
		return nil, fmt.Errorf("%q is not an object", block)
	}
	if len(d.top.Members) > 0 {
		before := string(d.top.Members[0].Name.BeforeExtra)
		if i := strings.LastIndexByte(before, '\n'); i >= 0 && strings.TrimSpace(before[i:]) == "" {
			d.indented = before[i+1:]
		}
	}
	return d, nil
}

func plainJSON(v hujson.Value) wire.Value {
	v = v.Clone()
	v.Minimize()
	return v.Pack()
}

func nameOf(m hujson.ObjectMember) string { return plainJSON(m.Name).Text() }

// child finds the last member of that name, which is the one that clients read.
func child(o *hujson.Object, name string) *hujson.Value {
	if o == nil {
		return &hujson.Value{}
	}
	for i := len(o.Members) - 1; i >= 0; i-- {
		if nameOf(o.Members[i]) == name {
			return &o.Members[i].Value
		}
	}
	return &hujson.Value{}
}

func (d *jsonDocument) root() wire.Value { return plainJSON(d.tree) }

func (d *jsonDocument) servers() *hujson.Object {
	o, _ := child(d.top, d.block).Value.(*hujson.Object)
	return o
}

func (d *jsonDocument) members() []member {
	if d.servers() == nil {
		return nil
	}
	var members []member
	for _, m := range d.servers().Members {
		name, value := nameOf(m), m.Value
		value.AfterExtra = nil
		members = slices.DeleteFunc(members, func(earlier member) bool { return earlier.name == name })
		members = append(members, member{name, plainJSON(value), string(wire.String(name)) + ":" + string(value.Pack())})
	}
	return members
}

// remove keeps the comments around the entry.
func (d *jsonDocument) remove(name string) {
	o := d.servers()
	for i := 0; o != nil && i < len(o.Members); i++ {
		gone := o.Members[i]
		if nameOf(gone) != name {
			continue
		}
		o.Members = slices.Delete(o.Members, i, i+1)
		next := &o.AfterExtra
		if i < len(o.Members) {
			next = &o.Members[i].Name.BeforeExtra
		} else if i > 0 && gone.Value.AfterExtra == nil { // it had no trailing comma, so leave none
			last := &o.Members[i-1].Value
			gone.Name.BeforeExtra = slices.Concat(last.AfterExtra, gone.Name.BeforeExtra)
			last.AfterExtra = nil
		}
		*next = d.joinComments(slices.Concat(gone.Name.BeforeExtra, gone.Value.AfterExtra), *next)
		i--
	}
}

// joinComments puts any comments before the space that follows, on a line of their own.
func (d *jsonDocument) joinComments(comments, space []byte) []byte {
	comments = bytes.TrimRight(comments, " \t\r\n")
	if len(comments) > 0 && !bytes.HasPrefix(bytes.TrimLeft(space, " \t\r"), []byte("\n")) {
		return slices.Concat(comments, []byte(d.newline), space)
	}
	return slices.Concat(comments, space)
}

func (d *jsonDocument) add(m member) error {
	if d.servers() == nil {
		d.top.Members = slices.DeleteFunc(d.top.Members, func(null hujson.ObjectMember) bool { return nameOf(null) == d.block })
		if err := d.appendTo(d.top, 1, string(wire.String(d.block))+": {}"); err != nil {
			return err
		}
	}
	return d.appendTo(d.servers(), 2, m.text)
}

func (d *jsonDocument) appendTo(o *hujson.Object, depth int, text string) error {
	parsed, err := hujson.Parse([]byte("{" + text + "}"))
	holder, ok := parsed.Value.(*hujson.Object)
	if err != nil || !ok {
		return errors.New("an entry is not valid JSON")
	}
	m := holder.Members[0]
	m.Name.BeforeExtra = d.joinComments(o.AfterExtra, []byte(d.newline+strings.Repeat(d.indented, depth)))
	if n := len(o.Members); n > 0 && o.Members[n-1].Value.AfterExtra != nil {
		m.Value.AfterExtra = hujson.Extra{} // the file has trailing commas
	}
	o.Members = append(o.Members, m)
	o.AfterExtra = []byte(d.newline + strings.Repeat(d.indented, depth-1))
	return nil
}

func (d *jsonDocument) format(name string, value wire.Value) (member, error) {
	var text bytes.Buffer
	err := json.Indent(&text, value, strings.Repeat(d.indented, 2), d.indented)
	return member{name, value, string(wire.String(name)) + ": " + strings.ReplaceAll(text.String(), "\n", d.newline)}, err
}

// allow puts name on Gemini's list of allowed servers, or takes it off. With no list it does nothing.
func (d *jsonDocument) allow(name string, allowed bool) {
	mcp, _ := child(d.top, "mcp").Value.(*hujson.Object)
	list, ok := child(mcp, "allowed").Value.(*hujson.Array)
	if !ok {
		return
	}
	switch i := slices.IndexFunc(list.Elements, func(v hujson.Value) bool { return plainJSON(v).Is(name) }); {
	case allowed && i < 0:
		list.Elements = append(list.Elements, hujson.Value{BeforeExtra: []byte(" "), Value: hujson.String(name)})
	case !allowed && i >= 0:
		list.Elements = slices.Delete(list.Elements, i, i+1)
	}
}

func (d *jsonDocument) bytes() ([]byte, error) {
	data := fsutil.EncodeLike(d.original, d.tree.Pack())
	_, err := parseJSONC(data, d.block)
	return data, err
}
