package menu

import (
	"bytes"
	"errors"
	"slices"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	maxRefDepth   = 16        // references written out inside one another
	maxRefRepeats = 2         // times that a recursive one is written out inside itself
	maxRefBytes   = 128 << 10 // of targets written out in one schema
	maxNote       = 400       // the longest schema that is quoted in a description
)

// portable returns a schema that every model provider takes, and the way back
// from its property names. It gives up constraints rather than add any, since
// the server checks the arguments anyway. declared is the schema before curation.
func portable(schema, declared wire.Value, g *guard) (wire.Value, *aliases, error) {
	for depth := maxRefDepth; depth > 0; depth /= 2 {
		m := rewriter{root: schema, depth: depth, budget: maxRefBytes + len(schema)}
		repaired := m.rewrite(schema, false)
		if m.budget < 0 {
			continue
		}
		names := newAliases(schema, declared, repaired, g)
		merged, err := mergeRoot(names.rename(repaired))
		return merged, names, err
	}
	return nil, nil, errors.New("it grows too large when its references are written out")
}

// A rewriter rewrites one input schema.
type rewriter struct {
	root   wire.Value
	open   []string // the references being written out
	depth  int
	budget int
}

// rewrite rewrites a schema, which needs a type if it is all that is said of a property.
func (m *rewriter) rewrite(schema wire.Value, needsType bool) wire.Value {
	if needsType && !schema.IsObject() {
		schema = wire.EmptyObject
	}
	if !schema.IsObject() || m.budget < 0 {
		return schema
	}
	if ref := schema.Get("$ref"); ref != nil {
		target := m.target(ref.Text())
		m.open = append(m.open, ref.Text())
		defer func() { m.open = m.open[:len(m.open)-1] }()
		return m.rewrite(inline(schema, target), needsType)
	}
	if only := schema.Get("allOf").Items(); len(only) == 1 && only[0].IsObject() && only[0].Get("allOf") == nil {
		// A wrapper that gives a reference a description of its own.
		if merged := inline(schema.Without("allOf"), only[0]); merged.Get("allOf") == nil {
			return m.rewrite(merged, needsType)
		}
	}
	schema = m.dropChangedConditions(m.noteOtherKeys(oneOfAsAnyOf(modernize(schema))))
	branchesNeedType := needsType && impliedType(schema) == nil
	schema = schema.MapMembers(func(keyword string, value wire.Value) wire.Value {
		if keyword == "properties" || keyword == "anyOf" {
			value = withoutImpossible(value)
		}
		typed := keyword == "properties" || keyword == "anyOf" && branchesNeedType
		if keyword == "not" || keyword == "if" {
			return value
		}
		return mapKeyword(keyword, value, func(inner wire.Value) wire.Value { return m.rewrite(inner, typed) })
	})
	return ensureType(schema, needsType)
}

// target returns what to write in the place of a reference: past the bounds, only its type and description.
func (m *rewriter) target(ref string) wire.Value {
	target := ResolveRef(m.root, ref)
	if !target.IsObject() {
		return wire.EmptyObject
	}
	repeats := 0
	for _, open := range m.open {
		if open == ref {
			repeats++
		}
	}
	if repeats >= maxRefRepeats || len(m.open) >= m.depth {
		return wire.Object{}.Set("type", target.Get("type")).Set("description", target.Get("description")).Encode()
	}
	m.budget -= len(target)
	return withoutMarks(target)
}

// withoutMarks keeps a copy of a property from claiming the original's header.
func withoutMarks(schema wire.Value) wire.Value {
	const mark = "x-mcp-header"
	if !bytes.Contains(schema, []byte(mark)) && !bytes.Contains(schema, []byte(`\u00`)) {
		return schema
	}
	return schema.Without(mark).MapMembers(func(keyword string, value wire.Value) wire.Value {
		return mapKeyword(keyword, value, withoutMarks)
	})
}

// withoutImpossible removes the properties or branches that nothing fits.
func withoutImpossible(schemas wire.Value) wire.Value {
	possible := func(schema wire.Value) wire.Value {
		if string(schema) == "false" || string(schema.Get("not")) == "{}" {
			return nil
		}
		return schema
	}
	kept := schemas.MapItems(possible).MapMembers(func(_ string, schema wire.Value) wire.Value { return possible(schema) })
	if string(kept) == "[]" {
		return nil
	}
	return kept
}

// dropChangedConditions drops a condition that needs repair: to widen it would narrow the schema.
func (m *rewriter) dropChangedConditions(schema wire.Value) wire.Value {
	for _, keywords := range [][]string{{"not"}, {"if", "then", "else"}} {
		if old := schema.Get(keywords[0]); old != nil && !bytes.Equal(old, m.rewrite(old, false)) {
			schema = schema.Without(keywords...)
		}
	}
	return schema
}

// noteOtherKeys says in words what undeclared keys take, since Gemini refuses the keyword.
func (m *rewriter) noteOtherKeys(schema wire.Value) wire.Value {
	note := func(keys string, values wire.Value) {
		values = m.rewrite(values, false).Compact()
		if values.IsObject() && len(values) > len("{}") && len(values) <= maxNote {
			schema = withNote(schema, keys+" take values of the schema "+string(values)+".")
		}
	}
	for pattern := range schema.Get("patternProperties").Members() {
		note("Keys that match "+pattern.Key.Text(), pattern.Value)
	}
	note("Other keys", schema.Get("additionalProperties"))
	return schema.Without("additionalProperties", "patternProperties", "unevaluatedProperties")
}

func withNote(schema wire.Value, note string) wire.Value {
	if old := schema.Get("description").Text(); old != "" {
		note = old + "\n" + note
	}
	return schema.With("description", wire.String(note))
}

// modernize leaves what reads the same in draft-07 and 2020-12, since $schema has to go.
func modernize(schema wire.Value) wire.Value {
	schema = schema.MapMembers(func(keyword string, value wire.Value) wire.Value {
		valid := value.IsSet()
		switch keyword {
		case "$schema", "$id", "$anchor", "$defs", "definitions", "$dynamicRef", "$dynamicAnchor", "$recursiveRef", "$recursiveAnchor":
			valid = false
		case "default", "const":
			valid = true
		case "required":
			valid = value.IsArray()
			if valid {
				value = wire.Array(appendNew(nil, value.Items()...)...)
			}
		case "properties":
			value = asObject(value)
		case "examples":
			valid = value.IsArray()
		case "type":
			names := typeNames(value)
			valid = names != nil && !slices.ContainsFunc(names, func(name string) bool { return name != "integer" && !slices.Contains(jsonTypes, name) })
		}
		if !valid {
			return nil
		}
		return value
	})
	for _, bound := range [][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		if flag := schema.Get(bound[0]); flag.IsTrue() {
			schema = schema.With(bound[0], schema.Get(bound[1])).Without(bound[1])
		} else if isBoolean(flag) {
			schema = schema.Without(bound[0])
		}
	}
	if tuple := schema.Get("items"); tuple.IsArray() {
		schema = schema.With("items", schema.Get("additionalItems")).Without("additionalItems")
		if tuple.Items() != nil {
			schema = schema.With("prefixItems", tuple)
		}
	}
	return schema
}
