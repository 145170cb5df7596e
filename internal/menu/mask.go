package menu

import (
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	byPattern = "hide_params"
	// Masked is the JSON that stands for a hidden value.
	Masked = `"(hidden)"`
)

func (r *paramRule) hiddenBy() string {
	switch {
	case r.value != nil:
		return "value"
	case r.from != "":
		return "from"
	case r.implicit:
		return byPattern
	}
	return "hide"
}

// list appends the parameters that g hides, at any depth.
func (g *guard) list(params []HiddenParam) []HiddenParam {
	for _, p := range g.hidden {
		params = append(params, HiddenParam{p.key, p.required, p.by, p.value != nil || p.from != "" || p.fallback != nil})
	}
	for _, p := range g.parents {
		params = p.list(params)
	}
	return params
}

// Mask makes what Fill returned fit to show, with "(hidden)" for each hidden
// value. A variant's own fixed argument stays, since it says what the call
// will do, unless it holds one of the server's secrets.
func (t *Tool) Mask(filled wire.Value) wire.Value {
	return t.guard.replaceHidden(filled, wire.Value(Masked))
}

// Visible returns a caller's arguments less those that Fill would drop.
func (t *Tool) Visible(arguments wire.Value) wire.Value { return t.guard.replaceHidden(arguments, nil) }

// replaceHidden puts mask for each hidden value that may not be shown. A nil mask removes every hidden value.
func (g *guard) replaceHidden(v, mask wire.Value) wire.Value {
	if v.IsArray() {
		return v.MapItems(func(item wire.Value) wire.Value { return g.replaceHidden(item, mask) })
	}
	return v.MapMembers(func(name string, value wire.Value) wire.Value {
		if p := g.hiddenByName[name]; p != nil && p.shown && mask != nil {
			return value
		}
		folded := fold(name)
		if g.drops(name, folded) {
			return mask
		}
		if p := g.parentOf(name, folded); p != nil {
			return p.replaceHidden(value, mask)
		}
		return value
	})
}

// holdsAny reports whether one of the texts is anywhere in v, escaped or not.
func holdsAny(v wire.Value, texts []string) bool {
	for member := range v.Members() {
		if holdsAny(member.Key, texts) || holdsAny(member.Value, texts) {
			return true
		}
	}
	return slices.ContainsFunc(v.Items(), func(item wire.Value) bool { return holdsAny(item, texts) }) ||
		slices.ContainsFunc(texts, func(text string) bool {
			return text != "" && (strings.Contains(string(v), text) || strings.Contains(v.Text(), text))
		})
}
