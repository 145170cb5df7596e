package menu_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestPublishedSchemas(t *testing.T) {
	for _, test := range []struct{ name, params, schema, want string }{
		{
			"description and patch", `a.b: {description: D, schema: {maxLength: 8, format: null}}`,
			`"properties":{"a":{"items":{"properties":{"b":{"format":"x"}}}}}`,
			`"properties":{"a":{"items":{"properties":{"b":{"maxLength":8,"description":"D"}}}}}`,
		},
		{
			"hide_params is for the top only", `_shown: {hide: false}`,
			`"properties":{"_a":{},"_shown":{},"b":{"properties":{"_c":{}}}},"required":["_a","b"],"dependentRequired":{"b":["_a"]}`,
			`"properties":{"_shown":{},"b":{"properties":{"_c":{}}}},"required":["b"],"dependentRequired":{}`,
		},
		{
			"root branches", ``,
			`"allOf":[{"properties":{"_a":{}}}],"oneOf":[{"properties":{"_a":{},"b":{}},"required":["_a"]}]`,
			`"allOf":[{"properties":{}}],"oneOf":[{"properties":{"b":{}}}]`,
		},
		{
			"a name with a dot", `a.b: {hide: true}`, `"properties":{"a.b":{}}`, `"properties":{}`,
		},
		{
			"a shared definition", `a.x: {hide: true}`,
			`"properties":{"a":{"$ref":"#/$defs/P"},"b":{"$ref":"#/$defs/P"}},"$defs":{"P":{"properties":{"x":{},"y":{}}}}`,
			`"properties":{"a":{"properties":{"y":{}}},"b":{"$ref":"#/$defs/P"}},"$defs":{"P":{"properties":{"x":{},"y":{}}}}`,
		},
		{
			"a definition's only user", `a.x: {hide: true}`,
			`"properties":{"a":{"anyOf":[{"$ref":"#/$defs/P"},{"type":"null"}]}},"$defs":{"P":{"properties":{"x":{}}}}`,
			`"properties":{"a":{"anyOf":[{"properties":{}},{"type":"null"}]}}`,
		},
		{
			"a root that is a reference", ``,
			`"$ref":"#/definitions/P","definitions":{"P":{"properties":{"_x":{},"y":{}}}}`,
			`"properties":{"y":{}},"type":"object"`,
		},
		{
			"a reference to a hidden property", `from: {hide: true}`,
			`"properties":{"from":{"type":"string"},"to":{"$ref":"#/properties/from"}}`,
			`"properties":{"to":{"$ref":"#/$defs/shared1"}},"$defs":{"shared1":{"type":"string"}}`,
		},
		{
			"a reference to an edited property", `from: {description: D}`,
			`"properties":{"from":{},"to":{"$ref":"#/properties/from"}}`,
			`"properties":{"from":{"description":"D"},"to":{"$ref":"#/$defs/shared1"}},"$defs":{"shared1":{}}`,
		},
		{
			"a cycle", `a.x: {hide: true}`,
			`"properties":{"a":{"$ref":"#/$defs/N"}},"$defs":{"N":{"properties":{"x":{},"next":{"$ref":"#/$defs/N"}}}}`,
			`"properties":{"a":{"properties":{"next":{"$ref":"#/$defs/N"}}}},"$defs":{"N":{"properties":{"x":{},"next":{"$ref":"#/$defs/N"}}}}`,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			m := curated(t, "tools: {t: {params: {"+test.params+"}}}", `{"type":"object",`+test.schema+`}`)
			if !strings.Contains(test.want, `"type":"object"`) {
				test.want = `"type":"object",` + test.want
			}
			equal(t, m.Tool("s-t").Definition.Get("inputSchema"), "{"+test.want+"}")
		})
	}
}

func TestASchemaThatWouldExplodeIsWithheld(t *testing.T) {
	defs := `"d40":{"properties":{"_x":{}}}`
	for i := range 40 {
		defs += fmt.Sprintf(`,"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	m := curated(t, "enabled: true", `{"$ref":"#/$defs/d0","$defs":{`+defs+`}}`)
	if len(m.Tools) != 0 || !strings.Contains(m.Withheld[0].Reason, "too large") {
		t.Errorf("withheld: %v", m.Withheld)
	}
}
