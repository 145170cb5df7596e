package sdkgen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// expand folds a schema's $ref and allOf into it.
func (r *reader) expand(schema wire.Value) wire.Value {
	defer r.leave()
	own := schema.Without("$ref", "allOf")
	if !r.enter() {
		return own
	}
	parts := schema.Get("allOf").Items()
	if ref := schema.Get("$ref"); ref.IsString() {
		parts = append(parts, r.resolve(ref.Text()))
	}
	if len(parts) == 0 {
		return own
	}
	return merge(append([]wire.Value{own}, each(parts, r.expand)...)...)
}

// merge gives a schema with the properties of all. In all else the last wins.
func merge(schemas ...wire.Value) wire.Value {
	return joinMembers(schemas, func(keyword string, values []wire.Value) wire.Value {
		switch {
		case keyword == "$defs", keyword == "definitions": // references are resolved in the root
			return nil
		case keyword == "required" && len(values) > 1:
			all := slices.Concat(each(values, wire.Value.Items)...)
			slices.SortFunc(all, slices.Compare)
			return wire.Array(slices.CompactFunc(all, slices.Equal)...)
		case keyword == "properties" && len(values) > 1:
			return joinMembers(values, func(_ string, property []wire.Value) wire.Value {
				if len(property) == 1 {
					return property[0]
				}
				return merge(property...)
			})
		}
		return values[len(values)-1]
	})
}

// joinMembers makes one object of several, with what join makes of each key's values. Nil leaves the key out.
func joinMembers(objects []wire.Value, join func(key string, values []wire.Value) wire.Value) wire.Value {
	var keys []string
	values := map[string][]wire.Value{}
	for _, object := range objects {
		for m := range object.Members() {
			key := m.Key.Text()
			if values[key] == nil {
				keys = append(keys, key)
			}
			values[key] = append(values[key], m.Value)
		}
	}
	var joined wire.Object
	for _, key := range keys {
		if value := join(key, values[key]); value != nil {
			joined = append(joined, wire.Member{Key: wire.String(key), Value: value})
		}
	}
	return joined.Encode()
}

// definitionsOf indexes a schema's definitions by the references that usually name them,
// since following each pointer would read the whole schema again.
func definitionsOf(root wire.Value) map[string]wire.Value {
	targets := map[string]wire.Value{}
	for _, section := range []string{"definitions", "$defs"} {
		for m := range root.Get(section).Members() {
			if name := m.Key.Text(); !strings.ContainsAny(name, "/~%") {
				targets["#/"+section+"/"+name] = m.Value
			}
			if anchor := m.Value.Get("$anchor").Text(); anchor != "" && anchor[0] != '/' {
				targets["#"+anchor] = m.Value
			}
		}
	}
	return targets
}

func (r *reader) resolve(ref string) wire.Value {
	if _, known := r.targets[ref]; !known {
		r.targets[ref] = menu.ResolveRef(r.root, ref)
	}
	return r.targets[ref]
}

func (r *reader) reference(ref string) *shape {
	d := r.byRef[ref]
	if d == nil {
		target := r.resolve(ref)
		if target == nil {
			return &shape{}
		}
		d = &definition{name: cmp.Or(ref[strings.LastIndexAny(ref, "/#")+1:], "root")}
		r.byRef[ref], r.definitions = d, append(r.definitions, d)
		d.shape = r.read(target)
	}
	d.uses++
	return &shape{kind: refKind, target: d}
}
