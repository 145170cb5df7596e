package lint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func (t *tool) output() wire.Value { return t.Definition.Get("outputSchema") }

// opensWidget reports whether the tool's results open a widget. Those of a tool that only the widget calls do not.
func (t *tool) opensWidget() bool { return t.forModel && t.Widget != nil }

func unstructuredOutput(_ *review, t *tool) *Finding {
	if !t.opensWidget() || t.output().IsSet() {
		return nil
	}
	return found(Warning, "In the server, declare an outputSchema and return structuredContent.", "has the widget %s, but no outputSchema", t.Widget.URI)
}

func widgetKey(t *tool) string {
	if t.Widget == nil {
		return ""
	}
	return t.Server + " " + t.Widget.URI
}

func firstByWidget(tools []*tool) map[string]*tool {
	first := map[string]*tool{}
	for _, t := range tools {
		if t.opensWidget() && t.output().IsSet() && first[widgetKey(t)] == nil {
			first[widgetKey(t)] = t
		}
	}
	return first
}

func widgetShape(r *review, t *tool) *Finding {
	first := r.widgets[widgetKey(t)]
	if first == nil || first == t || !t.opensWidget() || !t.output().IsSet() {
		return nil
	}
	ours, theirs := fields(t.output()), fields(first.output())
	var differing []string
	for _, field := range slices.Concat(ours, theirs) {
		if name, _, _ := strings.Cut(field, "\n"); has(ours, field) != has(theirs, field) {
			differing = append(differing, cmp.Or(name, "the root"))
		}
	}
	if differing == nil {
		return nil
	}
	slices.Sort(differing)
	return found(Warning, "In the server, return one structure from both, or give each its own widget.",
		"shares %s with %s, but their results differ in %s", t.Widget.URI, first.Name, some(slices.Compact(differing)))
}

// fields lists a schema's paths with their types, whatever its wording, order and references.
func fields(root wire.Value) []string {
	const deepest, most = 6, 2000
	var all []string
	var add func(nodes []wire.Value, path string, depth int)
	add = func(nodes []wire.Value, path string, depth int) {
		if depth > deepest || len(all) > most {
			return
		}
		all = append(all, path)
		for _, node := range nodes {
			for _, kind := range append(node.Get("type").Items(), node.Get("type")) {
				if kind.IsString() && !kind.Is("null") {
					all = append(all, path+"\n"+strings.Replace(kind.Text(), "integer", "number", 1))
				}
			}
			for member := range node.Get("properties").Members() {
				add(subschemas(root, member.Value), strings.TrimPrefix(path+"."+member.Key.Text(), "."), depth+1)
			}
			if items := node.Get("items"); items.IsObject() {
				add(subschemas(root, items), path+"[]", depth+1)
			}
		}
	}
	add(subschemas(root, root), "", 0)
	slices.Sort(all)
	return slices.Compact(all)
}
