package lint

import (
	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// maxDepth bounds every walk, since references may form a circle.
const maxDepth = 24

// subschemas returns node with the schemas that it refers to or combines.
func subschemas(root, node wire.Value) []wire.Value {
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
	name       string
	subschemas []wire.Value
}

func paramsOf(root, node wire.Value) []param {
	var params []param
	index := map[string]int{}
	for _, subschema := range subschemas(root, node) {
		for member := range subschema.Get("properties").Members() {
			name := member.Key.Text()
			if _, known := index[name]; !known {
				index[name], params = len(params), append(params, param{name: name})
			}
			p := &params[index[name]]
			p.subschemas = append(p.subschemas, subschemas(root, member.Value)...)
		}
	}
	return params
}

func (p param) description() string {
	for _, subschema := range p.subschemas {
		if text := prose.OneLine(subschema.Get("description").Text()); text != "" {
			return text
		}
	}
	return ""
}

// choices returns the strings that enum and const allow.
func (p param) choices() []string {
	var choices []string
	seen := map[string]bool{"": true}
	for _, subschema := range p.subschemas {
		for _, value := range append(subschema.Get("enum").Items(), subschema.Get("const")) {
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
