package sdkgen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/wire"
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
	for _, part := range parts {
		own = merge(own, r.expand(part))
	}
	return own
}

// merge gives a schema with the properties of both. In all else the second wins.
func merge(a, b wire.Value) wire.Value {
	merged := a.Without("$defs", "definitions").Object()
	for m := range b.Members() {
		keyword, value := m.Key.Text(), m.Value
		switch old := merged.Get(keyword); {
		case keyword == "required" && old.IsArray():
			both := slices.Concat(old.Items(), value.Items())
			slices.SortFunc(both, slices.Compare)
			value = wire.Array(slices.CompactFunc(both, slices.Equal)...)
		case keyword == "properties" && old.IsObject():
			properties := old.Object()
			for p := range value.Members() {
				properties = properties.Set(p.Key.Text(), merge(properties.Get(p.Key.Text()), p.Value))
			}
			value = properties.Encode()
		}
		merged = merged.Set(keyword, value)
	}
	return merged.Encode()
}

func (r *reader) resolve(ref string) wire.Value {
	if target := menu.ResolveRef(r.root, ref); target != nil || !strings.HasPrefix(ref, "#") {
		return target
	}
	for _, section := range []string{"$defs", "definitions"} {
		for m := range r.root.Get(section).Members() {
			if m.Value.Get("$anchor").Is(ref[1:]) {
				return m.Value
			}
		}
	}
	return nil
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
