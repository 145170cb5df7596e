package menu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/wire"
)

// A curator applies the config's rules to the tools of one section.
type curator struct {
	*builder
	*section
	matched  map[string]bool     // keys of the server's params that some tool has
	others   map[string][]string // for each of the rest, names that it may have meant
	unfilled []string            // required parameters that only hide_params hid, in order
	needers  map[string][]string // the tools that need each of them
}

// curate makes the section's tools, as the rules and the view want them.
func (b *builder) curate(s *section) {
	c := &curator{builder: b, section: s, matched: map[string]bool{}, others: map[string][]string{}, needers: map[string][]string{}}
	b.sift(s, wire.Tools, c.offer)
	c.warnOfIdleParams()
	c.warnOfUnfilledParams()
}

func (c *curator) offer(e *entry) error {
	tool := &Tool{
		Name: e.name, Server: c.server.Name, Original: e.original, Source: e.source,
		NeedsTask: e.source.Get("execution", "taskSupport").Is("required"),
		Rule:      c.rules[e.original],
	}
	rule := cmp.Or(c.rules[e.original], &config.Tool{Key: e.original})
	tool.Confirm, tool.LintIgnore = rule.Confirm, slices.Concat(c.cfg.LintIgnore, c.server.LintIgnore, rule.LintIgnore)
	schema, err := c.curateParams(tool, rule, c.patchSchema(rule, e.definition.Get("inputSchema")))
	if err != nil {
		return err
	}
	if tool.Marks, err = wire.HeaderMarks(schema); err != nil {
		schema = wire.WithoutInvalidMarks(schema)
	}
	tool.Definition = set(c.describe(rule, e.definition), "inputSchema", schema)
	tool.fitRevisions(c.view.Revision, c.catalog.Revision)
	e.definition = tool.Definition
	c.menu.Tools, c.menu.tools[tool.Name] = append(c.menu.Tools, tool), tool
	return nil
}

func (c *curator) describe(rule *config.Tool, definition wire.Value) wire.Value {
	if rule.Title != nil {
		title := wire.String(*rule.Title)
		// Clients of 2025-03-26 read the title among the annotations.
		definition = definition.With("title", title).Update("annotations", func(old wire.Value) wire.Value {
			return old.Update("title", func(wire.Value) wire.Value { return title })
		})
	}
	if rule.Description != nil {
		definition = definition.With("description", wire.String(*rule.Description))
	}
	if rule.Annotations == nil {
		return definition
	}
	if !rule.Annotations.IsSet() {
		return definition.Without("annotations")
	}
	annotations, err := annotationsCheck()(definition.Get("annotations").MergePatch(rule.Annotations))
	if err != nil {
		c.warn(c.server, rule.At, ".tools.%s.annotations: not applied, since %v", rule.Key, err)
		return definition
	}
	return definition.With("annotations", annotations)
}

func (c *curator) patchSchema(rule *config.Tool, schema wire.Value) wire.Value {
	if !rule.Schema.IsSet() {
		return schema
	}
	patched, err := mendObjectSchema(schema.MergePatch(rule.Schema))
	if err != nil {
		c.warn(c.server, rule.At, ".tools.%s.schema: not applied, since the result %v", rule.Key, err)
		return schema
	}
	return patched
}

func (c *curator) warnOfIdleParams() {
	for _, rule := range c.server.Params {
		if !c.matched[rule.Key] {
			c.warn(c.server, rule.At, ".params: no offered tool has a parameter %q%s", rule.Key, didYouMean(rule.Key, c.others[rule.Key]))
		}
	}
}

func (c *curator) warnOfUnfilledParams() {
	const shown = 3
	for _, name := range c.unfilled {
		tools := strings.Join(c.needers[name][:min(shown, len(c.needers[name]))], ", ")
		if more := len(c.needers[name]) - shown; more > 0 {
			tools += fmt.Sprintf(" and %d more", more)
		}
		c.warn(c.server, c.server.At, ": hide_params hides %q, which is required by %s, and nothing in the config fills it; "+
			"to show it, add `params: {%s: {hide: false}}` to the server, or use `hide: true` if your application sends it in _meta[%q]",
			name, tools, yamlKey(name), wire.MetaParams)
	}
}

func yamlKey(name string) string {
	if name != "" && wordEnd(name, 0) == len(name) {
		return name
	}
	return string(wire.String(name))
}

// fitRevisions takes from the definition what the client or the server cannot honour.
func (t *Tool) fitRevisions(client, server wire.Revision) {
	if client.Modern() || server.Modern() {
		t.Definition = t.Definition.Without("execution")
	}
	if output := t.Definition.Get("outputSchema"); output != nil && !client.Modern() && !output.Get("type").Is("object") {
		t.Definition, t.wrapped = t.Definition.With("outputSchema", wrapSchema(output)), true
	}
}

// wrapSchema describes {"result": ...}, since legacy revisions know only objects as results.
func wrapSchema(schema wire.Value) wire.Value {
	inner := schema.Without("$schema")
	if schema.Get("$id") == nil {
		inner = mapRefs(inner, func(ref string) string { return "#/properties/result" + ref[1:] })
	}
	return wire.Object{}.Set("$schema", schema.Get("$schema")).
		Set("type", wire.String("object")).
		Set("properties", wire.EmptyObject.With("result", inner)).
		Set("required", wire.Array(wire.String("result"))).Encode()
}

// Adapt makes a call's result match the published output schema.
func (t *Tool) Adapt(result wire.Value) wire.Value {
	if !t.wrapped {
		return result
	}
	return result.Update("structuredContent", func(content wire.Value) wire.Value {
		return wire.EmptyObject.With("result", content)
	})
}
