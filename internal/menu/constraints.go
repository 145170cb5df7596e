package menu

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A constraint is what the config demands of one parameter, or of the arguments as a whole.
type constraint struct {
	path     []string // empty for the whole
	siblings []*shape // of the object that holds each key of path

	schema  wire.Value // what the user wrote, or nil
	checker Checker
	folders *folders // nil without within

	badDefault  bool       // the schema refuses what the server takes if the parameter is left out
	offered     wire.Value // the default after the user's patches, unless that is the bad one
	holdsHidden bool       // no message may quote the value
	hidden      bool
}

// constrain gives the tool the constraints that its rules set. doc has their patches merged in.
func (c *curator) constrain(tool *Tool, layers []layer, rules []*paramRule, doc *document, original wire.Value) {
	var patches []wire.Value
	if tool.Workflow != nil {
		patches = append(patches, original) // the user wrote all of it
	}
	for _, l := range layers {
		if l.Schema.IsObject() {
			patches = append(patches, l.Schema)
		}
	}
	whole := mergePatches(patches)
	rules = located(rules, func(r *paramRule) bool { return r.within != nil || asserts(mergePatches(r.patches)) })
	if len(rules) == 0 && !asserts(whole) {
		return
	}
	x := newExtractor(doc.root, whole)
	before := &document{root: original}
	top, topBefore := doc.shapeOf(doc.root), before.shapeOf(original)
	for property := range whole.Get("properties").Members() { // as a parameter's rule too, which looks at the server's default
		if name := property.Key.Text(); asserts(property.Value) && tool.Workflow == nil && before.defaultOf(topBefore.declare(name)).IsSet() {
			rules = append(rules, &paramRule{path: []string{name}, patches: []wire.Value{property.Value}})
		}
	}
	for _, r := range rules {
		declared, siblings := doc.follow(top, r.path)
		declaredBefore, _ := before.follow(topBefore, r.path)
		made := constraint{
			path: r.path, siblings: siblings, offered: doc.defaultOf(declared),
			hidden: r.hides(), holdsHidden: tool.guard.touches(r.path),
		}
		if patch := mergePatches(r.patches); asserts(patch) {
			made.schema = x.standalone(patch, declared.schemas...)
			made.checker = c.checkerOf(tool, made.schema)
			serverDefault := before.defaultOf(declaredBefore)
			made.badDefault = serverDefault.IsSet() && made.checker.CheckAll(serverDefault) != nil
			if made.badDefault && string(made.offered) == string(serverDefault) {
				made.offered = nil
			}
		}
		if r.within != nil {
			made.folders = newFolders(r.within, c.cfg, c.server, tool.Original)
		}
		tool.constraints = append(tool.constraints, made)
	}
	if !asserts(whole) {
		return
	}
	schema := x.standalone(whole, doc.root)
	for _, p := range tool.guard.hidden { // filled even where a patch has removed it
		if schema.Get("properties", p.name) == nil {
			schema = schema.WithPath([]string{"properties", p.name}, wire.EmptyObject)
		}
	}
	tool.constraints = append(tool.constraints, constraint{schema: schema, checker: c.checkerOf(tool, schema), holdsHidden: len(tool.Hidden) > 0})
}

// follow returns the property at path, which is empty if nothing declares it, and the shapes on the way.
func (d *document) follow(s *shape, path []string) (p *property, shapes []*shape) {
	for _, key := range path {
		p = s.declare(key)
		shapes, s = append(shapes, s), d.inside(p)
	}
	return p, shapes
}

// touches reports whether the value at path is hidden, or holds or lies in one that is.
func (g *guard) touches(path []string) bool {
	if len(path) == 0 || g.hiddenByName[path[0]] != nil {
		return true
	}
	p := g.parentByName[path[0]]
	return p != nil && p.touches(path[1:])
}

func (c *curator) checkerOf(tool *Tool, schema wire.Value) Checker {
	checker, known := c.checkers[string(schema)]
	if !known {
		checker = NewChecker(schema)
		c.checkers[string(schema)] = checker
	}
	if _, err := checker.strict(); err != nil {
		c.warn(c.server, c.server.At, ": calls of %s are refused, since a schema that the config sets cannot be checked: %v", tool.Name, err)
	}
	return checker
}

// Enforce checks what Fill returned against the schemas and folders in the config, and returns
// the arguments to send. Its error is for the model and the user, and holds no hidden value.
func (t *Tool) Enforce(filled wire.Value) (wire.Value, error) {
	for i := range t.constraints {
		c := &t.constraints[i]
		given := filled
		if !given.IsSet() {
			given = wire.EmptyObject
		}
		checked, err := c.walk(given, 0)
		if err != nil && len(c.path) > 0 {
			err = fmt.Errorf("%s: %w", strings.Join(c.path, "."), err)
		}
		if err != nil {
			return filled, err
		}
		if filled.IsSet() || len(checked) > len(given) {
			filled = checked
		}
	}
	return filled, nil
}

// walk checks each value that the rest of the path leads to, through arrays.
func (c *constraint) walk(v wire.Value, depth int) (wire.Value, error) {
	switch {
	case depth == len(c.path):
		return c.check(v)
	case v.IsArray():
		return mapItemsOrFail(v, func(item wire.Value) (wire.Value, error) { return c.walk(item, depth) })
	case looksLikeJSON(v):
		return nil, fmt.Errorf("%s must not be written as text", c.path[depth-1])
	case v.IsSet() && !v.IsObject() && c.folders == nil:
		return v, nil
	case v.IsSet() && !v.IsObject():
		return nil, fmt.Errorf("%s must be an object", c.path[depth-1])
	}
	key := c.path[depth]
	if err := checkSpelling(v, c.siblings[depth], func(name string) bool { return name == key }); err != nil {
		return nil, err
	}
	inner, err := c.walk(v.Get(key), depth+1)
	if err != nil || string(inner) == string(v.Get(key)) {
		return v, err
	}
	return v.With(key, inner), nil
}

func mapItemsOrFail(array wire.Value, change func(wire.Value) (wire.Value, error)) (_ wire.Value, err error) {
	array = array.MapItems(func(item wire.Value) wire.Value {
		if err == nil {
			item, err = change(item)
		}
		return item
	})
	return array, err
}

// check returns the value to send, which is nil for one that stays left out.
func (c *constraint) check(v wire.Value) (wire.Value, error) {
	if !v.IsSet() {
		// Leaving a parameter out must not be a way to a value that the rule refuses.
		switch needed := c.badDefault || c.folders != nil; {
		case needed && c.offered.IsSet():
			v = c.offered
		case c.badDefault || needed && !c.hidden:
			return nil, fmt.Errorf("it must be given, since the server's default may break a rule in maitre's config%s", c.folders.hint())
		case v == nil:
			return nil, nil
		}
	}
	if c.schema != nil {
		if err := c.checkSchema(v); err != nil {
			return nil, err
		}
	}
	if c.folders == nil || !v.IsSet() {
		return v, nil
	}
	return c.folders.check(v)
}

func (c *constraint) checkSchema(v wire.Value) error {
	err := c.checker.CheckAll(v)
	switch {
	case err == nil && isScalar(v):
		return nil
	case err == nil:
		doc := &document{root: c.schema}
		return doc.checkSpellings(v, doc.shapeOf(c.schema))
	case errors.Is(err, errUncheckable):
		return fmt.Errorf("maitre's config sets a schema for it, and %w", err)
	case c.holdsHidden && !strings.Contains(err.Error(), "missing properties"):
		return fmt.Errorf("the schema in maitre's config refuses it (%s)", withoutValue(err.Error()))
	}
	return err
}

// withoutValue keeps the place and keyword of the validator's "place: keyword: words that quote the value".
func withoutValue(message string) string {
	parts := strings.SplitN(message, ": ", 3)
	keywords := slices.Concat(textLimits, numberLimits, []string{"type", "enum", "const", "minItems", "maxItems"})
	if i := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(keywords, part) }); i >= 0 {
		return strings.Join(parts[:i+1], ": ")
	}
	return "its input schema says why"
}

// checkSpellings is checkSpelling for each property that a schema narrows, at any depth.
func (d *document) checkSpellings(v wire.Value, s *shape) error {
	for _, item := range v.Items() {
		if err := d.checkSpellings(item, s); err != nil {
			return err
		}
	}
	narrowed := func(name string) bool {
		p := s.properties[name]
		return p != nil && slices.ContainsFunc(p.schemas, asserts)
	}
	if err := checkSpelling(v, s, narrowed); err != nil {
		return err
	}
	for member := range v.Members() {
		if name := member.Key.Text(); narrowed(name) {
			if err := d.checkSpellings(member.Value, d.inside(s.properties[name])); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkSpelling refuses a checked key that is repeated or in another letter case:
// maitre would check one value, and the server might read the other.
func checkSpelling(object wire.Value, declared *shape, checked func(name string) bool) error {
	if !object.IsObject() {
		return nil
	}
	byFolded, seen := map[string]string{}, map[string]bool{}
	for _, name := range declared.names {
		if checked(name) {
			byFolded[fold(name)] = name
		}
	}
	for member := range object.Members() {
		name := member.Key.Text()
		meant, isChecked := byFolded[fold(name)]
		if isChecked && (seen[name] || declared.properties[name] == nil) {
			return fmt.Errorf("give %q once, in that letter case", meant)
		}
		seen[name] = true
	}
	return nil
}
