package wording

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// SameButForDescriptions says how else two tools differ.
func SameButForDescriptions(original, changed wire.Value) error {
	if !changed.IsObject() {
		return errors.New("it is not a JSON object")
	}
	before, _ := skeletonOf(original)
	after, _ := skeletonOf(changed)
	if Key(before) != Key(after) {
		return fmt.Errorf("it changes %s, which is no description", firstDifference(before, after))
	}
	return nil
}

func firstDifference(a, b wire.Value) string {
	for _, member := range append(a.Object(), b.Object()...) {
		key := member.Key.Text()
		if x, y := a.Get(key), b.Get(key); Key(x) != Key(y) {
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

// Key returns equal text for equal values. It goes beyond wire's Canonical in one
// way, since models respell numbers: 1, 1.0 and 1e0 are equal. It is never stored.
func Key(v wire.Value) string { return string(withExactNumbers(v).Canonical()) }

func withExactNumbers(v wire.Value) wire.Value {
	switch {
	case v.IsArray():
		return v.MapItems(withExactNumbers)
	case v.IsObject():
		return v.MapMembers(func(_ string, member wire.Value) wire.Value { return withExactNumbers(member) })
	case v.IsNumber():
		if number, _, err := big.ParseFloat(string(v), 10, 256, big.ToNearestEven); err == nil {
			return wire.EmptyObject.With("\x00number", wire.String(number.Text('p', 0))) // binary, as decimal is slow for a huge exponent
		}
	}
	return v
}
