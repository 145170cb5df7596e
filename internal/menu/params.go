package menu

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/wire"
)

// A paramRule is all that the config says about one parameter of one tool.
type paramRule struct {
	key         string
	path        []string // nil if the tool has no such parameter
	description *string
	patches     []wire.Value
	hide        *bool
	value       wire.Value
	from        string
	implicit    bool // only hide_params hides it
	shown       bool // its value tells a variant from its siblings, and is no secret
}

// overlay lets a later rule win. What hides a parameter and fills it goes together.
func (r *paramRule) overlay(later *config.Param, shown bool) {
	r.description = cmp.Or(later.Description, r.description)
	if later.Schema.IsObject() {
		r.patches = append(r.patches, later.Schema)
	}
	if later.Value != nil || later.From != "" || later.Hide != nil && !*later.Hide {
		r.value, r.from, r.shown = later.Value, later.From, shown && later.Value != nil
	}
	r.hide = cmp.Or(later.Hide, r.hide)
}

func (r *paramRule) hides() bool { return r.value != nil || r.from != "" || r.hide != nil && *r.hide }

// curateParams sets up the tool's guard and returns the schema to publish.
func (c *curator) curateParams(tool *Tool, layers []layer, schema wire.Value) (wire.Value, error) {
	// The tool's own patch says what the server takes; later ones only how it reads.
	var declared wire.Value
	for _, l := range layers {
		if schema = c.patchSchema(l, schema); l.kind == ofTool {
			declared = schema
		}
	}
	if !slices.ContainsFunc(layers, func(l layer) bool { return len(l.Params) > 0 }) {
		if closed, ok := c.hidden.spares(schema); ok {
			tool.guard = guard{patterns: c.hidden, closed: closed}
			return schema, nil
		}
	}
	doc := &document{root: schema}
	top := doc.shapeOf(schema)
	rules := c.paramRules(layers, func(key string) (path, others []string) {
		if path, others = doc.locate(top, key); path == nil && declared != nil && !bytes.Equal(declared, schema) {
			before := &document{root: declared}
			path, _ = before.locate(before.shapeOf(declared), key)
		}
		return path, others
	})
	return c.applyParamRules(tool, doc, top, rules)
}

func (c *curator) applyParamRules(tool *Tool, doc *document, top *shape, rules []*paramRule) (wire.Value, error) {
	schema := doc.root
	edited := schema
	for _, r := range rules {
		edited = doc.describeParam(edited, r)
	}
	if !bytes.Equal(edited, schema) {
		// Settled before hiding, so that a patched default is the one that is sent.
		doc.root = keepRefTargets(schema, edited)
		edited, top = doc.root, doc.shapeOf(doc.root)
	}
	rules = c.addPatternRules(rules, top)
	tool.guard = doc.newGuard(top, rules, c.hidden)
	tool.Hidden = tool.guard.list(nil)
	c.noteUnfilled(tool)
	for _, r := range rules {
		if r.path != nil && r.hides() {
			edited = doc.editParents(edited, r.path, func(facet wire.Value) wire.Value {
				return withoutProperty(facet, r.path[len(r.path)-1])
			})
		}
	}
	if doc.overflow {
		return nil, errors.New("its schema grows too large when the references in it are written out for an edit")
	}
	if bytes.Equal(edited, schema) {
		return schema, nil
	}
	return dropOrphans(schema, keepRefTargets(doc.root, edited)), nil
}

// paramRules merges the rules of all layers, and finds their parameters.
func (c *curator) paramRules(layers []layer, locate func(key string) (path, others []string)) []*paramRule {
	var rules []*paramRule
	for _, l := range layers {
		for _, param := range l.Params {
			path, others := locate(param.Key)
			switch {
			case path != nil:
				c.matched[param] = true
			case l.kind != ofMany:
				c.warnAt(param.At, fmt.Sprintf("%s.params: the tool has no parameter %q%s", l.place, param.Key, didYouMean(param.Key, others)))
			case !c.matched[param]:
				c.others[param] = append(c.others[param], others...)
			}
			at := slices.IndexFunc(rules, func(r *paramRule) bool { return r.key == param.Key })
			if at < 0 {
				at, rules = len(rules), append(rules, &paramRule{key: param.Key, path: path})
			}
			rules[at].overlay(param, l.kind == ofVariant && !holdsAny(param.Value, c.server.Secrets))
		}
	}
	return rules
}

// addPatternRules hides what hide_params matches, unless a rule speaks of it.
func (c *curator) addPatternRules(rules []*paramRule, top *shape) []*paramRule {
	for _, name := range top.names {
		if !c.hidden.matchExactly(name) {
			continue
		}
		at := slices.IndexFunc(rules, func(r *paramRule) bool { return r.key == name })
		if at < 0 {
			at, rules = len(rules), append(rules, &paramRule{key: name, path: []string{name}})
		}
		if r := rules[at]; r.hide == nil && !r.hides() {
			r.hide, r.implicit = new(true), true
		}
	}
	return rules
}

func (c *curator) noteUnfilled(tool *Tool) {
	for _, p := range tool.guard.hidden {
		if !p.required || p.fallback != nil || p.by != byPattern {
			continue
		}
		if c.needers[p.name] == nil {
			c.unfilled = append(c.unfilled, p.name)
		}
		c.needers[p.name] = append(c.needers[p.name], tool.Name)
	}
}

// describeParam applies a rule's description and patches wherever its parameter is declared.
func (d *document) describeParam(schema wire.Value, r *paramRule) wire.Value {
	if r.path == nil || r.description == nil && r.patches == nil {
		return schema
	}
	describe := func(declared wire.Value) wire.Value {
		// A patch could not otherwise change or remove what the target says.
		if target := resolve(d.root, declared.Get("$ref").Text()); target.IsObject() && r.patches != nil {
			declared = inline(declared, target)
		}
		for _, patch := range r.patches {
			declared = declared.MergePatch(patch)
		}
		if r.description != nil {
			declared = declared.With("description", wire.String(*r.description))
		}
		return declared
	}
	return d.editParents(schema, r.path, func(facet wire.Value) wire.Value {
		return updateProperty(facet, r.path[len(r.path)-1], describe)
	})
}
