package sdkgen

import (
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// Past these, the rest of a schema is any value. Merging can multiply its parts.
const (
	maxDepth = 48
	maxParts = 20_000
)

// A reader turns one schema into a shape.
type reader struct {
	root        wire.Value
	targets     map[string]wire.Value // by reference
	byRef       map[string]*definition
	definitions []*definition
	depth       int
	parts       int
}

func readSchema(root wire.Value) *shape {
	r := &reader{root: root, targets: definitionsOf(root), byRef: map[string]*definition{}}
	s := r.read(r.expand(root))
	for _, d := range r.definitions {
		d.breakLoop(d.shape, map[*definition]bool{})
	}
	return s
}

// readInput gives an object, or a union of them.
func readInput(tool *menu.Tool) *shape {
	s := readSchema(tool.Definition.Get("inputSchema").With("type", wire.String("object")))
	if s.kind == unionKind {
		s = union(slices.DeleteFunc(s.members, func(m *shape) bool { return m.resolved().kind != objectKind })).resolved()
	}
	if s.kind != objectKind && s.kind != unionKind {
		return &shape{kind: objectKind, rest: &shape{}}
	}
	// By custom, a tool that lists no parameters has none.
	if s.rest != nil && !hasAny(tool.Definition.Get("inputSchema"), "additionalProperties", "patternProperties", "$ref", "allOf", "anyOf", "oneOf") {
		s.rest = nil
	}
	return s
}

// readOutput gives nil for a tool that does not declare its result.
func readOutput(tool *menu.Tool) *shape {
	if schema := tool.Definition.Get("outputSchema"); schema.IsObject() {
		return readSchema(schema)
	}
	return nil
}

// enter reports whether there is room for one more part. Call leave in either case.
func (r *reader) enter() bool {
	r.depth++
	r.parts++
	return r.depth <= maxDepth && r.parts <= maxParts
}

func (r *reader) leave() { r.depth-- }

func (r *reader) read(schema wire.Value) *shape {
	defer r.leave()
	if !r.enter() || !schema.IsObject() {
		return &shape{}
	}
	s := r.readPlain(schema)
	if schema.Get("nullable").IsTrue() { // OpenAPI 3.0
		return union([]*shape{s, {kind: nullKind}})
	}
	return s
}

func (r *reader) readPlain(schema wire.Value) *shape {
	if only := schema.Get("allOf").Items(); len(only) == 1 && !hasAny(schema.Without("allOf"), structural...) {
		return r.read(only[0]) // the way to put a description beside a $ref
	}
	if ref := schema.Get("$ref"); ref.IsString() && !hasAny(schema, "properties", "allOf") {
		return r.reference(ref.Text())
	}
	schema = r.expand(schema)
	if value := schema.Get("const"); value != nil {
		return literal(value)
	}
	if values := schema.Get("enum").Items(); len(values) > 0 {
		return union(each(values, literal))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		// Branches that only add rules, such as "one of these is required", leave the type as it is.
		branches, common := schema.Get(keyword).Items(), schema.Without(keyword, "nullable")
		if slices.ContainsFunc(branches, func(branch wire.Value) bool { return hasAny(branch, structural...) }) {
			return union(each(branches, func(branch wire.Value) *shape { return r.readBranch(common, branch) }))
		}
	}
	return union(each(typesOf(schema), func(name string) *shape { return r.readAs(name, schema) }))
}

// structural lists the keywords that decide a type.
var structural = []string{"type", "properties", "items", "prefixItems", "additionalProperties", "enum", "const", "$ref", "allOf", "anyOf", "oneOf"}

func hasAny(schema wire.Value, keywords ...string) bool {
	return slices.ContainsFunc(schema.Object(), func(m wire.Member) bool { return slices.ContainsFunc(keywords, m.Key.Is) })
}

func (r *reader) readBranch(common, branch wire.Value) *shape {
	if hasAny(common, "properties", "required") {
		branch = r.expand(branch)
	}
	return r.read(merge(common, branch))
}

func literal(value wire.Value) *shape {
	n, isInt := value.Int()
	switch {
	case !value.IsSet():
		return &shape{kind: nullKind}
	case value.IsObject(), value.IsArray():
		return &shape{}
	case isInt && (n >= 1<<53 || n <= -1<<53):
		return &shape{kind: longKind}
	case isInt:
		return &shape{kind: literalKind, literal: wire.Int(n)}
	case value.IsNumber():
		return &shape{kind: numberKind} // Python has no literal type for a float
	}
	return &shape{kind: literalKind, literal: value}
}

func typesOf(schema wire.Value) []string {
	switch declared := schema.Get("type"); {
	case declared.IsString():
		return []string{declared.Text()}
	case declared.IsArray():
		return slices.Compact(slices.Sorted(slices.Values(each(declared.Items(), wire.Value.Text))))
	case hasAny(schema, "properties", "additionalProperties", "patternProperties"):
		return []string{"object"}
	case hasAny(schema, "items", "prefixItems"):
		return []string{"array"}
	}
	return nil
}

func (r *reader) readAs(typeName string, schema wire.Value) *shape {
	switch typeName {
	case "null":
		return &shape{kind: nullKind}
	case "boolean":
		return &shape{kind: boolKind}
	case "integer":
		if strings.HasSuffix(schema.Get("format").Text(), "int64") {
			return &shape{kind: longKind}
		}
		return &shape{kind: intKind}
	case "number":
		return &shape{kind: numberKind}
	case "string":
		return &shape{kind: stringKind}
	case "array":
		return r.readArray(schema)
	case "object":
		return r.readObject(schema)
	}
	return &shape{}
}

func (r *reader) readArray(schema wire.Value) *shape {
	first, others := schema.Get("prefixItems").Items(), schema.Get("items")
	if others.IsArray() { // draft-07
		first, others = others.Items(), schema.Get("additionalItems")
	}
	members := each(first, r.read)
	if others.IsObject() {
		return &shape{kind: arrayKind, rest: union(append(members, r.read(others)))}
	}
	least, _ := schema.Get("minItems").Int()
	most, _ := schema.Get("maxItems").Int()
	if n := int64(len(first)); n > 0 && least == n && (most == n || string(others) == "false") {
		return &shape{kind: tupleKind, members: members}
	}
	return &shape{kind: arrayKind, rest: union(members)}
}

func (r *reader) readObject(schema wire.Value) *shape {
	s := &shape{kind: objectKind}
	required, seen := map[string]bool{}, map[string]bool{}
	names := each(schema.Get("required").Items(), wire.Value.Text)
	for _, name := range names {
		required[name] = true
	}
	for p := range schema.Get("properties").Members() {
		name := p.Key.Text()
		if !seen[name] && !forbids(p.Value) {
			s.fields = append(s.fields, field{name, describe(p.Value), required[name], r.read(p.Value)})
		}
		seen[name] = true
	}
	declared := len(s.fields)
	for _, name := range names {
		if !seen[name] {
			s.fields, seen[name] = append(s.fields, field{name: name, required: true, shape: &shape{}}), true
		}
	}
	// Listed properties close an object unless it says otherwise, so that a typo is caught.
	var others []*shape
	for p := range schema.Get("patternProperties").Members() {
		others = append(others, r.read(p.Value))
	}
	if other := schema.Get("additionalProperties"); other.IsObject() || other.IsTrue() || other == nil && declared+len(others) == 0 {
		others = append(others, r.read(other))
	}
	if others != nil {
		s.rest = union(others)
	}
	return s
}

// forbids reports whether no value fits a schema, in either of the usual spellings.
func forbids(schema wire.Value) bool {
	return string(schema) == "false" || string(schema.Get("not")) == "{}"
}

// describe gives a property's description, with the rules that no type can carry.
func describe(schema wire.Value) string {
	var rules []string
	for _, keyword := range []string{"default", "format", "pattern", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "maxLength", "minItems", "maxItems", "deprecated"} {
		// Zod gives every integer these bounds.
		if value := schema.Get(keyword); value.IsSet() && len(value) <= 100 && !strings.HasSuffix(string(value), "9007199254740991") {
			rules = append(rules, keyword+" "+string(value.Compact()))
		}
	}
	text := schema.Get("description").Text()
	if rules != nil {
		text += " (" + strings.Join(rules, ", ") + ")"
	}
	return strings.TrimSpace(text)
}
