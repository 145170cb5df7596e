package config

import "github.com/maitre-mcp/maitre/internal/mcp/wire"

// objectSchema reads "parameters" as workflows, own tools and prompts declare them: a
// schema for each by name, those without a default being required, or else a whole schema.
func objectSchema(parameters wire.Value) wire.Value {
	if parameters.Get("type").Is("object") {
		return parameters
	}
	var required []wire.Value
	for parameter := range parameters.Members() {
		if parameter.Value.Get("default") == nil {
			required = append(required, parameter.Key)
		}
	}
	schema := wire.Object{}.Set("type", wire.String("object")).Set("properties", parameters.Object().Encode())
	if required != nil {
		schema = schema.Set("required", wire.Array(required...))
	}
	return schema.Encode()
}

// checkParameters checks such a declaration, and returns the node of each parameter.
func (d *decoder) checkParameters(n *node, path string) []*node {
	if n.get("type").scalar() == "object" {
		return n.get("properties").children()
	}
	for _, item := range n.children() {
		if item.kind != mapKind {
			d.fail(item.keyAt, below(path, item.key), "a parameter is a JSON Schema; write {type: string, description: …}")
		}
	}
	return n.children()
}
