package menu

import (
	"slices"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

var jsonTypes = []string{"string", "number", "boolean", "object", "array", "null"}

// impliedType returns the type that a schema states or plainly means, or nil.
func impliedType(schema wire.Value) wire.Value {
	if kind := schema.Get("type"); kind != nil {
		return kind
	}
	values := schema.Get("enum").Items()
	if only := schema.Get("const"); only != nil {
		values = []wire.Value{only}
	}
	var kinds []wire.Value
	for _, v := range values {
		kinds = appendNew(kinds, wire.String(typeOf(v)))
	}
	switch {
	case len(kinds) == 1:
		return kinds[0]
	case kinds != nil:
		return wire.Array(kinds...)
	case schema.Get("properties") != nil:
		return wire.String("object")
	case schema.Get("items") != nil || schema.Get("prefixItems") != nil:
		return wire.String("array")
	}
	for _, part := range schema.Get("allOf").Items() {
		if kind := impliedType(part); kind != nil {
			return kind
		}
	}
	return nil
}

func typeOf(v wire.Value) string {
	switch {
	case v.IsString():
		return "string"
	case v.IsNumber():
		return "number"
	case v.IsObject():
		return "object"
	case v.IsArray():
		return "array"
	case isBoolean(v):
		return "boolean"
	}
	return "null"
}

// ensureType gives a schema a type where it needs one, and items if and only if it is an array.
func ensureType(schema wire.Value, needsType bool) wire.Value {
	if schema.Get("type") == nil && (needsType || schema.Get("items") != nil) {
		kind := impliedType(schema)
		if kind == nil && schema.Get("anyOf") == nil {
			return splitTypes(schema, jsonTypes)
		}
		schema = set(schema, "type", kind)
	}
	types := typeNames(schema.Get("type"))
	if !slices.Contains(types, "array") {
		return schema.Without("items")
	}
	if len(types) > 1 && schema.Get("anyOf") == nil {
		return splitTypes(schema, types)
	}
	if len(types) == 1 {
		schema = set(schema, "type", wire.String("array"))
	}
	return set(schema, "items", itemsOf(schema))
}

func itemsOf(schema wire.Value) wire.Value {
	if items := schema.Get("items"); items.IsObject() {
		return items
	}
	return wire.EmptyObject
}

// splitTypes gives each type a branch: OpenAI wants items wherever an array is
// allowed, and Gemini takes them only where nothing else is.
func splitTypes(schema wire.Value, types []string) wire.Value {
	var branches []wire.Value
	for _, name := range types {
		branch := wire.EmptyObject.With("type", wire.String(name))
		if name == "array" {
			branch = branch.With("prefixItems", schema.Get("prefixItems")).With("items", itemsOf(schema))
		}
		branches = append(branches, branch)
	}
	return schema.Without("type", "items", "prefixItems").With("anyOf", wire.Array(branches...))
}
