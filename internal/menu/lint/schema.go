package lint

import (
	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// maxDepth bounds every walk, since references may form a circle.
const maxDepth = 24

// facets returns node with the schemas that it refers to or combines.
func facets(root, node wire.Value) []wire.Value {
	const most = 256
	all := []wire.Value{node}
	for i := 0; i < len(all) && i < most; i++ {
		if target := menu.ResolveRef(root, all[i].Get("$ref").Text()); target != nil {
			all = append(all, target)
		}
		for _, key := range [...]string{"allOf", "anyOf", "oneOf"} {
			all = append(all, all[i].Get(key).Items()...)
		}
	}
	return all
}

// A param is a property, with every schema that declares it.
type param struct {
	name   string
	facets []wire.Value
}

func paramsOf(root, node wire.Value) []param {
	var params []param
	index := map[string]int{}
	for _, facet := range facets(root, node) {
		for member := range facet.Get("properties").Members() {
			name := member.Key.Text()
			if _, known := index[name]; !known {
				index[name], params = len(params), append(params, param{name: name})
			}
			p := &params[index[name]]
			p.facets = append(p.facets, facets(root, member.Value)...)
		}
	}
	return params
}

func (p param) description() string {
	for _, facet := range p.facets {
		if text := prose.OneLine(facet.Get("description").Text()); text != "" {
			return text
		}
	}
	return ""
}

// choices returns the strings that enum and const allow.
func (p param) choices() []string {
	var choices []string
	seen := map[string]bool{"": true}
	for _, facet := range p.facets {
		for _, value := range append(facet.Get("enum").Items(), facet.Get("const")) {
			if text := value.Text(); !seen[text] {
				seen[text], choices = true, append(choices, text)
			}
		}
	}
	return choices
}

// walk visits a schema and those inside it, each with the nearest property's name.
func walk(node wire.Value, name string, depth int, visit func(node wire.Value, name string)) {
	if !node.IsObject() || depth > maxDepth {
		return
	}
	visit(node, name)
	for member := range node.Members() {
		switch member.Key.Text() {
		case "properties", "$defs", "definitions":
			for inner := range member.Value.Members() {
				walk(inner.Value, inner.Key.Text(), depth+1, visit)
			}
		case "items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf":
			for _, inner := range append(member.Value.Items(), member.Value) {
				walk(inner, name, depth+1, visit)
			}
		}
	}
}
