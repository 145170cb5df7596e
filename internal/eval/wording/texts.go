// Package wording reads and rewrites the descriptions in a tool's definition,
// and levels a menu's: one form, a like length, no self-promotion.
package wording

import "github.com/maitre-mcp/maitre/internal/mcp/wire"

// Texts are the descriptions of a tool that a config can replace.
type Texts struct {
	Description string            `json:"description"`
	Params      map[string]string `json:"params,omitempty"` // by dotted name
}

// Of returns a definition's texts.
func Of(definition wire.Value) Texts {
	texts := Texts{Description: definition.Get("description").Text(), Params: map[string]string{}}
	mapParams(definition.Get("inputSchema"), "", func(name, text string) string {
		texts.Params[name] = text
		return text
	})
	return texts
}

// On returns the definition with these texts. A parameter that they lack keeps its description.
func (t Texts) On(definition wire.Value) wire.Value {
	if t.Description != definition.Get("description").Text() {
		definition = definition.With("description", wire.String(t.Description))
	}
	return definition.Update("inputSchema", func(schema wire.Value) wire.Value {
		return mapParams(schema, "", func(name, text string) string {
			if replacement, ok := t.Params[name]; ok {
				return replacement
			}
			return text
		})
	})
}

// mapParams visits each described parameter that a dotted name reaches.
func mapParams(schema wire.Value, prefix string, change func(name, text string) string) wire.Value {
	return schema.Update("properties", func(properties wire.Value) wire.Value {
		return properties.MapMembers(func(key string, property wire.Value) wire.Value {
			if text := property.Get("description").Text(); text != "" {
				if changed := change(prefix+key, text); changed != text {
					property = property.With("description", wire.String(changed))
				}
			}
			return mapParams(property, prefix+key+".", change)
		})
	})
}
