// Package wording reads and rewrites the descriptions in a tool's definition,
// and levels a menu's: one form, a like length, no self-promotion.
package wording

import (
	"bytes"
	"encoding/json"
	"math/big"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/wire"
)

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

// On returns the definition with these texts. A parameter that they lack keeps its own.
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

// Skeleton returns a tool, in MCP's form or a data set's, without its descriptions, and how long those were.
func Skeleton(tool wire.Value) (skeleton wire.Value, described int) {
	var strip func(wire.Value) wire.Value
	strip = func(schema wire.Value) wire.Value {
		if schema.IsArray() {
			return schema.MapItems(strip)
		}
		if text := schema.Get("description"); text.IsString() {
			described += len(text.Text())
			schema = schema.Without("description")
		}
		return schema.MapMembers(func(key string, value wire.Value) wire.Value {
			switch key {
			case "properties", "$defs", "definitions", "patternProperties": // here "description" would be a name
				return value.MapMembers(func(_ string, inner wire.Value) wire.Value { return strip(inner) })
			case "parameters", "inputSchema", "items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf":
				return strip(value)
			}
			return value
		})
	}
	skeleton = strip(tool)
	return skeleton, described
}

// Canonical spells v so that equal values give equal text, whatever their
// spacing, escapes, order of keys or way to write a number.
func Canonical(v wire.Value) string {
	var parts []string
	switch {
	case v.IsString():
		return string(wire.String(v.Text()))
	case v.IsNumber():
		if number, _, err := big.ParseFloat(string(v), 10, 256, big.ToNearestEven); err == nil {
			return number.Text('p', 0)
		}
	case v.IsArray():
		for _, item := range v.Items() {
			parts = append(parts, Canonical(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case v.IsObject():
		for member := range v.Members() {
			parts = append(parts, Canonical(member.Key)+":"+Canonical(member.Value))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ",") + "}"
	}
	return string(v)
}

// FindJSON returns the first object or array in a model's reply, which may have prose or a fence around it.
func FindJSON(reply string) wire.Value {
	rest := []byte(withoutThinking(reply))
	for range 20 {
		start := bytes.IndexAny(rest, "{[")
		if start < 0 {
			break
		}
		var found wire.Value
		if json.NewDecoder(bytes.NewReader(rest[start:])).Decode(&found) == nil {
			return found
		}
		rest = rest[start+1:]
	}
	return nil
}

// FindText returns the description in a writer's reply, without what writers put around one.
func FindText(reply string) string {
	reply = strings.TrimSpace(withoutThinking(reply))
	if text := FindJSON(reply).Get("description").Text(); text != "" {
		reply = text
	}
	if head, rest, found := strings.Cut(reply, ":"); found && len(head) < 60 && strings.Contains(strings.ToLower(head), "description") {
		reply = rest
	}
	reply, _, _ = strings.Cut(strings.TrimSpace(reply), "\n\n")
	for _, mark := range []string{"```", "`", `"`} {
		if len(reply) > 2*len(mark) && strings.HasPrefix(reply, mark) && strings.HasSuffix(reply, mark) {
			reply = reply[len(mark) : len(reply)-len(mark)]
		}
	}
	return strings.Join(strings.Fields(reply), " ")
}

func withoutThinking(reply string) string {
	if _, answer, found := strings.Cut(reply, "</think>"); found {
		return answer
	}
	return reply
}
