package llm

import (
	"bytes"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// maxSchemaDepth is how far down a schema is rewritten.
const maxSchemaDepth = 32

// parametersOf returns a tool's input schema in a form that every API takes.
func parametersOf(tool wire.Value) wire.Value {
	schema := tool.Get("inputSchema")
	if !schema.IsObject() {
		schema = wire.Value(`{"type":"object"}`)
	}
	if !schema.Get("properties").IsSet() {
		schema = schema.With("properties", wire.EmptyObject)
	}
	return schema
}

// plainSchema says the same in the keywords that Ollama keeps. It shows a model {} for a property with
// $ref, oneOf, allOf or const, and refuses one that is true or false. A schema with none of those is returned as it is.
func plainSchema(schema wire.Value) wire.Value {
	r := schemaRewriter{root: schema, budget: 4*len(schema) + 4096}
	plain := r.rewrite(schema, 0)
	if !r.changed {
		return schema
	}
	if bare := plain.Without("$defs", "definitions"); !bytes.Contains(bare, []byte(`"$ref"`)) {
		return bare
	}
	return plain
}

type schemaRewriter struct {
	root    wire.Value
	budget  int      // bytes that references may still add, since they can multiply
	inside  []string // the references being written out
	changed bool
}

func (r *schemaRewriter) rewrite(schema wire.Value, depth int) wire.Value {
	if schema.IsTrue() {
		r.changed = true
		return wire.EmptyObject
	}
	if !schema.IsObject() || depth > maxSchemaDepth {
		return schema
	}
	inner := func(v wire.Value) wire.Value { return r.rewrite(v, depth+1) }
	schema = schema.MapMembers(func(key string, value wire.Value) wire.Value {
		switch {
		case key == "properties" && value.IsObject():
			return value.MapMembers(func(_ string, property wire.Value) wire.Value {
				if string(property) == "false" { // it may not be given, so it need not be shown
					r.changed = true
					return nil
				}
				return inner(property)
			})
		case (key == "anyOf" || key == "oneOf" || key == "allOf") && value.IsArray():
			return value.MapItems(inner)
		case key == "items" && value.IsObject():
			return inner(value)
		}
		return value
	})
	if choices := schema.Get("oneOf"); depth > 0 && choices.IsArray() && schema.Get("anyOf") == nil {
		schema = r.replace(schema, "oneOf", object("anyOf", choices))
	}
	if only := schema.Get("const"); only != nil && schema.Get("enum") == nil {
		schema = r.replace(schema, "const", object("enum", wire.Array(only)))
	}
	if all := schema.Get("allOf").Items(); len(all) == 1 {
		schema = r.replace(schema, "allOf", all[0])
	}
	ref := schema.Get("$ref").Text()
	if target := r.resolve(ref); target != nil && len(target) <= r.budget && !slices.Contains(r.inside, ref) {
		r.budget, r.inside = r.budget-len(target), append(r.inside, ref)
		schema = r.replace(schema, "$ref", inner(target))
		r.inside = r.inside[:len(r.inside)-1]
	}
	return schema
}

// replace puts other's keywords in the place of one of schema's. Where both have a keyword, schema's own wins.
func (r *schemaRewriter) replace(schema wire.Value, keyword string, other wire.Value) wire.Value {
	if !other.IsObject() || len(schema.Get("properties").Object()) > 0 && other.Get("properties") != nil {
		return schema
	}
	r.changed, schema = true, schema.Without(keyword)
	for member := range other.Members() {
		if key := member.Key.Text(); schema.Get(key) == nil || key == "properties" {
			schema = schema.With(key, member.Value)
		}
	}
	return schema
}

// resolve follows a JSON Pointer (RFC 6901) into the schema itself, or returns nil.
func (r *schemaRewriter) resolve(ref string) wire.Value {
	pointer, isLocal := strings.CutPrefix(ref, "#/")
	if !isLocal {
		return nil
	}
	path := strings.Split(pointer, "/")
	for i, key := range path {
		path[i] = strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")
	}
	return r.root.Get(path...)
}
