package config

import (
	"reflect"
	"slices"
	"strings"
)

// A decoder fills the model from a tree in maitre's own spelling.
type decoder struct {
	*source
	dir     string // where relative paths start
	scope   *scope // nil outside an entry that has its own
	foreign bool   // inside an entry in another client's dialect

	inputs   map[string]string // see Config
	included int               // bytes of text from other files, counted at each use
}

// A checker is a struct with rules that span its keys. It is called once they are filled.
type checker interface {
	check(d *decoder, n *node, path string)
}

// decode fills v from n, as k's tags say.
func (d *decoder) decode(v reflect.Value, n *node, k key, path string) {
	switch t := v.Type(); {
	case isJSON(t):
		if k.form != "object" || d.expect(n, mapKind, path, "write {key: value}") {
			v.SetBytes(n.appendJSON(nil, func(text *node) string { return d.textOf(text, k, path) }))
		}
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		d.decode(v.Elem(), n, k, path)
	case t.Kind() == reflect.Struct:
		switch scoped := v.Addr().Interface().(type) {
		case *Server:
			d.decodeServer(scoped, n, path)
		case *Model:
			d.decodeModel(scoped, n, path)
		case *DeclaredTool:
			d.decodeDeclaredTool(scoped, n, path)
		case *Profile:
			d.decodeProfile(scoped, n, path)
		default:
			d.decodeStruct(v, n, path)
		}
	case t == reflect.TypeFor[Rule]():
		d.decodeRule(v, n, k, path)
	case t.Kind() == reflect.Map:
		d.decodeMap(v, n, k, path)
	case t.Kind() == reflect.Slice && isNamed(t.Elem()):
		if d.expect(n, mapKind, path, `write each as "name:" with its keys indented below, and no dash`) {
			d.decodeItems(v, n.items, k, path)
		}
	case t.Kind() == reflect.Slice:
		d.decodeList(v, n, k, path)
	default:
		d.decodeScalar(v, n, k, path)
	}
}

func (d *decoder) expect(n *node, want kind, path, fix string) bool {
	if n.kind != want {
		d.fail(n.at, path, "expected %s, found %s; %s", want, n.kind, fix)
	}
	return n.kind == want
}

func (d *decoder) decodeStruct(v reflect.Value, n *node, path string) {
	t := v.Type()
	if n.isSet() && !d.expect(n, mapKind, path, "its keys are "+strings.Join(keyNames(t), ", ")) {
		return
	}
	for i := range t.NumField() {
		if field := t.Field(i); field.Tag.Get("key") == nameKey {
			v.Field(i).SetString(n.key)
		} else if field.Type == reflect.TypeFor[Position]() {
			v.Field(i).Set(reflect.ValueOf(n.keyAt))
		}
	}
	faults := len(d.faults)
	d.reportUnknownKeys(t, n, path)
	for _, k := range keysOf(t) {
		if value := k.valueIn(n); value != nil {
			d.decode(v.Field(k.field), value, k, below(path, k.name))
		}
	}
	// After a fault, a check would only report what follows from it.
	if c, ok := v.Addr().Interface().(checker); ok && len(d.faults) == faults {
		c.check(d, n, path)
	}
}

// valueIn returns what the map n says for k, or else k's default, or nil.
func (k key) valueIn(n *node) *node {
	switch value := n.get(k.name); {
	case value.isSet(), value != nil && isJSON(k.typ) && k.form == "":
		return value
	case k.preset != "" && k.typ.Kind() == reflect.Slice:
		return &node{kind: listKind, items: []*node{n.derive(textKind, k.preset)}}
	case k.preset != "":
		return n.derive(textKind, k.preset)
	case k.typ.Kind() == reflect.Struct:
		return n.derive(nullKind, "")
	}
	return nil
}

func (d *decoder) reportUnknownKeys(t reflect.Type, n *node, path string) {
	names := keyNames(t)
	for _, item := range n.items {
		if slices.Contains(names, item.key) {
			continue
		}
		fix, likely := unknownKeyFix(item, names)
		// Other clients' files hold keys that we do not know, but a slip in YAML is still a slip.
		lenient := d.format != yamlFormat || d.foreign && !likely
		switch {
		case lenient && !slices.Contains(restrictingKeys, closest(item.key, names)):
			d.warn(item.keyAt, path, "unknown key %q is ignored; %s", item.key, fix)
		case lenient && d.scope != nil:
			d.obstacle(item.keyAt, path, "unknown key %q; %s", item.key, fix)
		default:
			d.fail(item.keyAt, path, "unknown key %q; %s", item.key, fix)
		}
	}
}

// restrictingKeys limit what a caller can do or see, so a slip in one is never ignored.
var restrictingKeys = strings.Fields("allow auth confirm drop enabled exclude from hide include keep params pins rate_limits result roots schema tools trust value variants within")

// unknownKeyFix says what to do about a key, and whether it is likely a slip.
func unknownKeyFix(item *node, names []string) (fix string, likely bool) {
	guess := closest(item.key, names)
	for _, pair := range [][2]string{
		{"cmd", "command"}, {"arguments", "args"}, {"environment", "env"}, {"parameters", "params"},
		{"hidden", "hide"}, {"rename", "name"}, {"desc", "description"}, {"default", "value"}, {"serverUrl", "url"},
	} {
		if item.key == pair[0] && slices.Contains(names, pair[1]) {
			guess = pair[1]
		}
	}
	switch {
	case guess != "":
		return `did you mean "` + guess + `"?`, true
	case item.key == "disabled" && slices.Contains(names, "enabled"):
		return `write "enabled: false" to switch a server off`, true
	case item.key == "hide" && slices.Contains(names, "confirm"):
		return `list the tool under the profile's "exclude", or remove the variant`, true
	case item.key == "type" && slices.Contains(names, "transport"):
		return `remove it, or paste another client's entries under "mcpServers"`, true
	case looksLikeServer(item):
		return `if it is a server, put it directly under "servers"`, true
	case !item.isSet() && strings.ContainsAny(item.key, " ."): // the rest of a sentence
		return "inside { }, a comma ends a text; put the whole text in quotes", true
	}
	return "the keys here are " + strings.Join(names, ", "), false
}

func (d *decoder) decodeMap(v reflect.Value, n *node, k key, path string) {
	if !d.expect(n, mapKind, path, "write {NAME: value}, with a space after the colon") {
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, item := range n.items {
		// In braces, NAME=value and NAME:value parse as a key alone.
		if name, _, found := strings.Cut(strings.Replace(item.key, "=", ":", 1), ":"); found && !item.isSet() {
			d.fail(item.keyAt, below(path, name), `write "NAME: value", with a colon and a space`)
		} else if item.isSet() && (k.form != "headers" || item.kind != mapKind) { // see checkClaimHeaders
			value := reflect.New(v.Type().Elem()).Elem()
			d.decode(value, item, k, below(path, item.key))
			v.SetMapIndex(reflect.ValueOf(item.key), value)
		}
	}
}

func (d *decoder) decodeList(v reflect.Value, n *node, k key, path string) {
	// One word can only mean a list of one; several could be one item or many.
	if n.isScalar() && n.text != "" && !strings.ContainsAny(n.text, " ,\n") {
		d.decodeItems(v, []*node{n}, k, path)
	} else if d.expect(n, listKind, path, "write [first, second]") {
		d.decodeItems(v, n.items, k, path)
	}
}

func (d *decoder) decodeItems(v reflect.Value, items []*node, k key, path string) {
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	named := isNamed(v.Type().Elem())
	for i, item := range items {
		if named {
			d.decode(v.Index(i), item, k, below(path, item.key))
		} else {
			d.decode(v.Index(i), item, k, path)
		}
	}
}
