package llm

import (
	"fmt"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

var plainSchemas = map[string]string{
	`{"properties": {"oneOf": {"default": true}}, "additionalProperties": true}`: `{"properties": {"oneOf": {"default": true}}, "additionalProperties": true}`,
	`{"properties":{"a":true,"b":false,"c":{"properties":{"d":true}}}}`:          `{"properties":{"a":{},"c":{"properties":{"d":{}}}}}`,
	`{"properties":{"a":{"oneOf":[{"const":1},{"type":"string"}]}}}`:             `{"properties":{"a":{"anyOf":[{"enum":[1]},{"type":"string"}]}}}`,

	`{"properties":{"a":{"$ref":"#/$defs/x~1y","description":"Mine."}},"$defs":{"x/y":{"type":"string","description":"Theirs."}}}`: `{"properties":{"a":{"description":"Mine.","type":"string"}}}`,
	`{"properties":{"a":{"allOf":[{"$ref":"#/definitions/x"}]}},"definitions":{"x":{"type":"string"}}}`:                            `{"properties":{"a":{"type":"string"}}}`,
	`{"$ref":"#/$defs/x","$defs":{"x":{"properties":{"a":{}}}},"properties":{}}`:                                                   `{"properties":{"a":{}}}`,
	`{"properties":{"a":{"$ref":"#/$defs/x"}},"$defs":{"x":{"items":{"$ref":"#/$defs/x"}}}}`:                                       `{"properties":{"a":{"items":{"$ref":"#/$defs/x"}}},"$defs":{"x":{"items":{"$ref":"#/$defs/x"}}}}`,
	`{"properties":{"a":{"$ref":"https://example.com/x"}}}`:                                                                        `{"properties":{"a":{"$ref":"https://example.com/x"}}}`,
}

func TestSchemasAreSentInTheKeywordsThatOllamaKeeps(t *testing.T) {
	for schema, want := range plainSchemas {
		m := mockOf(t, "", always(says("ok")))
		m.want(t, Request{Messages: hello.Messages, Tools: []wire.Value{object("name", "f", "inputSchema", wire.Value(schema))}}, "ok|end")
		wantIn(t, m.last(), `"parameters":`+want+`}`)
	}
}

func FuzzPlainSchema(f *testing.F) {
	for schema := range plainSchemas {
		f.Add(schema)
	}
	doubling := `{"properties":{"a":{"$ref":"#/$defs/0"}},"$defs":{`
	for i := range 40 {
		doubling += fmt.Sprintf(`"%d":{"anyOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]},`, i, i+1)
	}
	f.Add(doubling + `"40":{}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		schema, err := wire.Validate([]byte(text))
		if err != nil || !schema.IsObject() {
			return
		}
		if plain, err := wire.Validate(plainSchema(schema)); err != nil || len(plain) > 6*len(schema)+8192 {
			t.Fatalf("got %d bytes, %v", len(plain), err)
		}
	})
}
