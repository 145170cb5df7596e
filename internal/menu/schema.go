package menu

import (
	"bytes"
	"slices"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// maxInlined bounds the growth of an edited schema, which nested references could double at every level.
const maxInlined = 1 << 20

// A document is an input schema, in which references are resolved.
type document struct {
	root     wire.Value
	overflow bool // an edit was given up at maxInlined
}

// A subschemaWalk visits every subschema that describes the same value as a schema (JSON
// Schema 2020-12 Core, section 10.2), or the items of it. Where a visit changes the target of a $ref,
// the change is inlined, so the target's other users stay as they were.
type subschemaWalk struct {
	doc     *document
	visit   func(subschema wire.Value, always bool) wire.Value // always: not just in one branch
	targets map[refVisit]wire.Value                            // nil while being visited
}

type refVisit struct {
	ref    string
	always bool
}

func (d *document) mapSubschemas(schema wire.Value, visit func(wire.Value, bool) wire.Value) wire.Value {
	walk := subschemaWalk{doc: d, visit: visit}
	return walk.subschema(schema, true)
}

func (w *subschemaWalk) subschema(schema wire.Value, always bool) wire.Value {
	if !schema.IsObject() || w.doc.overflow {
		return schema
	}
	ref := ""
	schema = w.visit(schema, always).MapMembers(func(keyword string, value wire.Value) wire.Value {
		certain := always
		switch keyword {
		case "allOf", "items":
		case "anyOf", "oneOf":
			certain = always && len(slices.DeleteFunc(value.Items(), isNullSchema)) == 1
		case "prefixItems", "additionalItems", "then", "else", "dependentSchemas", "dependencies":
			certain = false
		case "$ref":
			ref = value.Text()
			return value
		default:
			return value
		}
		return mapKeyword(keyword, value, func(inner wire.Value) wire.Value { return w.subschema(inner, certain) })
	})
	if changed := w.follow(refVisit{ref, always}); changed != nil {
		return inline(schema, changed)
	}
	return schema
}

// follow visits the target of a reference, and returns it if that changed it.
func (w *subschemaWalk) follow(at refVisit) wire.Value {
	if changed, seen := w.targets[at]; seen || at.ref == "" {
		return changed
	}
	if w.targets == nil {
		w.targets = map[refVisit]wire.Value{}
	}
	w.targets[at] = nil
	target := ResolveRef(w.doc.root, at.ref)
	switch changed := w.subschema(target, at.always); {
	case len(changed) > len(target)+maxInlined:
		w.doc.overflow = true
	case !bytes.Equal(changed, target):
		w.targets[at] = changed
	}
	return w.targets[at]
}

func isNullSchema(schema wire.Value) bool { return schema.Get("type").Is("null") }

func typeNames(kind wire.Value) []string {
	if kind.IsString() {
		return []string{kind.Text()}
	}
	return kind.Texts()
}

// A shape is what all the subschemas of some schemas say about a value.
type shape struct {
	names      []string // of the properties, in order
	properties map[string]*property
	types      []string
	closed     bool                // it takes no other properties
	alike      map[string][]string // names, by lookalike; see document.lookalikes
}

type property struct {
	schemas  []wire.Value
	certain  []wire.Value // those that apply whatever branch is taken
	required bool
	inside   *shape // of its value; see document.inside
}

func (d *document) shapeOf(schemas ...wire.Value) *shape {
	s := new(shape)
	for _, schema := range schemas {
		d.mapSubschemas(schema, s.add)
	}
	return s
}

// inside returns the shape of a property's value, and keeps it for the next time.
func (d *document) inside(p *property) *shape {
	if p.inside == nil {
		p.inside = d.shapeOf(appendNew(nil, p.schemas...)...)
	}
	return p.inside
}

func (s *shape) add(subschema wire.Value, always bool) wire.Value {
	for member := range subschema.Members() {
		switch string(keyBytes(member.Key)) {
		case "type":
			s.types = append(s.types, typeNames(member.Value)...)
		case "additionalProperties", "unevaluatedProperties":
			s.closed = s.closed || string(member.Value) == "false"
		case "required":
			for _, name := range member.Value.Items() {
				p := s.declare(name.Text())
				p.required = p.required || always
			}
		case "properties":
			for declared := range member.Value.Members() {
				p := s.declare(declared.Key.Text())
				p.schemas = append(p.schemas, declared.Value)
				if always {
					p.certain = append(p.certain, declared.Value)
				}
			}
		}
	}
	return subschema
}

func (s *shape) declare(name string) *property {
	if s.properties == nil {
		s.properties = map[string]*property{}
	}
	if s.properties[name] == nil {
		s.names, s.properties[name] = append(s.names, name), new(property)
	}
	return s.properties[name]
}

func (s *shape) allows(types ...string) bool {
	return slices.ContainsFunc(s.types, func(name string) bool { return slices.Contains(types, name) })
}

// defaultOf returns the default that applies to a property in every branch, or nil.
func (d *document) defaultOf(p *property) wire.Value {
	for _, schema := range p.certain {
		seen := map[string]bool{}
		for schema != nil {
			if value := schema.Get("default"); value != nil {
				return value
			}
			ref := schema.Get("$ref").Text()
			if seen[ref] {
				break
			}
			seen[ref], schema = true, ResolveRef(d.root, ref)
		}
	}
	return nil
}

// locate turns a dotted name into the keys that lead to a property. A key may
// itself hold dots. Where there is no such property, it returns the dotted
// names that exist at the deepest level reached.
func (d *document) locate(s *shape, dotted string) (path, others []string) {
	if s.properties[dotted] != nil {
		return []string{dotted}, nil
	}
	others = s.names
	for i := range len(dotted) {
		parent := s.properties[dotted[:i]]
		if dotted[i] != '.' || parent == nil {
			continue
		}
		rest, inner := d.locate(d.inside(parent), dotted[i+1:])
		if rest != nil {
			return append([]string{dotted[:i]}, rest...), nil
		}
		others = nil
		for _, name := range inner {
			others = append(others, dotted[:i+1]+name)
		}
	}
	return nil, others
}

// splitRules sorts rules by the key at depth on their paths: those that end there, and those that go on.
func splitRules(rules []*paramRule, depth int) (here map[string]*paramRule, deeper map[string][]*paramRule) {
	here, deeper = map[string]*paramRule{}, map[string][]*paramRule{}
	for _, r := range rules {
		if key := r.path[depth]; len(r.path) == depth+1 {
			here[key] = r
		} else {
			deeper[key] = append(deeper[key], r)
		}
	}
	return here, deeper
}

// A subschemaEdit changes a subschema by the rules for the properties that it could declare.
type subschemaEdit func(subschema wire.Value, rules map[string]*paramRule) wire.Value

// editParents applies change to each subschema that could declare a rule's parameter, in one pass for all rules.
func (d *document) editParents(schema wire.Value, rules []*paramRule, depth int, change subschemaEdit) wire.Value {
	if len(rules) == 0 {
		return schema
	}
	here, deeper := splitRules(rules, depth)
	return d.mapSubschemas(schema, func(subschema wire.Value, _ bool) wire.Value {
		return mapProperties(change(subschema, here), func(name string, inner wire.Value) wire.Value {
			return d.editParents(inner, deeper[name], depth+1, change)
		})
	})
}

func mapProperties(subschema wire.Value, change func(name string, schema wire.Value) wire.Value) wire.Value {
	return subschema.Update("properties", func(properties wire.Value) wire.Value { return properties.MapMembers(change) })
}

// withoutProperties removes properties from a subschema and from its lists of names.
func withoutProperties(subschema wire.Value, goes func(name string) bool) wire.Value {
	remove := func(name string, value wire.Value) wire.Value {
		if goes(name) {
			return nil
		}
		return value
	}
	unlist := func(_ string, names wire.Value) wire.Value {
		kept := names.MapItems(func(item wire.Value) wire.Value { return remove(item.Text(), item) })
		if len(kept) != len(names) && string(kept) == "[]" {
			return nil // older drafts refuse an empty list
		}
		return kept
	}
	return subschema.MapMembers(func(keyword string, value wire.Value) wire.Value {
		switch keyword {
		case "properties":
			return value.MapMembers(remove)
		case "required":
			return unlist("", value)
		case "dependentRequired", "dependentSchemas", "dependencies":
			return value.MapMembers(remove).MapMembers(unlist)
		}
		return value
	})
}
