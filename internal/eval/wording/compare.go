package wording

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// SameButForDescriptions says how else two tools differ.
func SameButForDescriptions(original, changed wire.Value) error {
	if !changed.IsObject() {
		return errors.New("it is not a JSON object")
	}
	before, _ := skeletonOf(original)
	after, _ := skeletonOf(changed)
	if Canonical(before) != Canonical(after) {
		return fmt.Errorf("it changes %s, which is no description", firstDifference(before, after))
	}
	return nil
}

func firstDifference(a, b wire.Value) string {
	for _, member := range append(a.Object(), b.Object()...) {
		key := member.Key.Text()
		if x, y := a.Get(key), b.Get(key); Canonical(x) != Canonical(y) {
			if x.IsObject() && y.IsObject() {
				return key + "." + firstDifference(x, y)
			}
			return key
		}
	}
	return "its keys"
}

// skeletonOf returns a tool, in MCP's form or a data set's, without its descriptions, and how long those were.
func skeletonOf(tool wire.Value) (skeleton wire.Value, described int) {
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
