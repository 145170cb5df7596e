package menu

import (
	"errors"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

var errNoObject = errors.New("the branches at its top describe no object, so they cannot be merged")

// mergeRoot leaves one plain object at the top of a repaired schema.
func mergeRoot(schema wire.Value) (wire.Value, error) {
	schema, ok := flatten(schema)
	if !ok {
		return nil, errNoObject
	}
	if schema.Get("properties") == nil {
		schema = schema.With("properties", wire.EmptyObject)
	}
	return set(schema, "type", wire.String("object")).Without("not", "enum", "const"), nil
}

// flatten merges a schema's branches into it. It fails where no object fits.
func flatten(schema wire.Value) (flat wire.Value, ok bool) {
	if kind := impliedType(schema); string(schema) == "false" || kind != nil && !slices.Contains(typeNames(kind), "object") {
		return nil, false
	}
	flat = schema.Without("allOf", "anyOf")
	for _, part := range schema.Get("allOf").Items() {
		part, ok = flatten(part)
		if !ok {
			return nil, false
		}
		flat = mergeInto(flat, part)
	}
	if schema.Get("anyOf") == nil {
		return flat, true
	}
	var branches []wire.Value
	for _, branch := range schema.Get("anyOf").Items() {
		branch, ok = flatten(branch)
		if ok {
			branches = append(branches, branch)
		}
	}
	if branches == nil {
		return nil, false
	}
	return mergeInto(flat, mergeBranches(branches)), true
}

// mergeInto adds a part's properties, required names and description to a schema, whose own properties win.
func mergeInto(schema, part wire.Value) wire.Value {
	properties := schema.Get("properties").Object()
	for member := range part.Get("properties").Members() {
		if properties.Get(member.Key.Text()) == nil {
			properties = append(properties, member)
		}
	}
	schema = schema.With("properties", properties.Encode())
	if required := appendNew(schema.Get("required").Items(), part.Get("required").Items()...); required != nil {
		schema = schema.With("required", wire.Array(required...))
	}
	if note := part.Get("description").Text(); note != "" {
		schema = withNote(schema, note)
	}
	return schema
}

// mergeBranches returns an object that takes what any of the branches does.
func mergeBranches(branches []wire.Value) wire.Value {
	var declared shape
	required := branches[0].Get("required").Items()
	for _, branch := range branches {
		declared.add(branch.Without("required"), false)
		listed := branch.Get("required").Items()
		required = slices.DeleteFunc(required, func(name wire.Value) bool { return !contains(listed, name) })
	}
	var properties wire.Object
	for _, name := range declared.names {
		properties = properties.Set(name, mergeSchemas(appendNew(nil, declared.properties[name].schemas...)))
	}
	return wire.Object{}.Set("properties", properties.Encode()).Set("required", wire.Array(required...)).
		Set("description", wire.String(describeBranches(branches, required))).Encode()
}

// mergeSchemas joins the schemas of one property: as one enum, if each lists values of the same type.
func mergeSchemas(schemas []wire.Value) wire.Value {
	if len(schemas) == 1 {
		return schemas[0]
	}
	var values []wire.Value
	kind := schemas[0].Get("type")
	for _, schema := range schemas {
		listed := schema.Get("enum").Items()
		if only := schema.Get("const"); only != nil {
			listed = []wire.Value{only}
		}
		if listed == nil || !kind.IsString() || kind.Is("array") || !schema.Get("type").Is(kind.Text()) {
			return wire.EmptyObject.With("anyOf", wire.Array(schemas...))
		}
		values = appendNew(values, listed...)
	}
	return wire.Object{}.Set("type", kind).Set("enum", wire.Array(values...)).Set("description", schemas[0].Get("description")).Encode()
}

// describeBranches tells the model what the merged schema no longer can: which parameters go together.
func describeBranches(branches, common []wire.Value) string {
	var forms []string
	for _, branch := range branches {
		var needs []string
		for _, name := range branch.Get("required").Items() {
			property := branch.Get("properties", name.Text())
			if values := appendNew(property.Get("enum").Items(), property.Get("const")); property.Get("const") != nil || len(values) == 2 {
				needs = append(needs, name.Text()+"="+string(values[0]))
			} else if !contains(common, name) {
				needs = append(needs, name.Text())
			}
		}
		if needs == nil {
			return "" // this branch asks for nothing more
		}
		forms = append(forms, "("+strings.Join(needs, ", ")+")")
	}
	if len(forms) < 2 {
		return ""
	}
	return "Give " + strings.Join(forms, " or ") + "."
}
