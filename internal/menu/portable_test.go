package menu_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

func portable(t testing.TB, settings, schema string) *menu.Menu {
	t.Helper()
	return build(parse(t, "schemas: portable\nservers: {s: {command: x, "+settings+"}}"), catalog("s", wire.Tools, `{"name":"t","inputSchema":`+schema+`}`))
}

func validator(t *testing.T, schema wire.Value) func(wire.Value) error {
	t.Helper()
	var parsed jsonschema.Schema
	if err := json.Unmarshal(schema.Without("$schema"), &parsed); err != nil {
		t.Fatalf("%s: %v", schema, err)
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		t.Fatalf("%s: %v", schema, err)
	}
	return func(v wire.Value) error {
		var instance any
		if err := json.Unmarshal(v, &instance); err != nil {
			t.Fatal(err)
		}
		return resolved.Validate(instance)
	}
}

func TestPortableSchemas(t *testing.T) {
	p := func(schema string) string { return `{"type":"object","properties":{"p":` + schema + `}}` }
	long := strings.Repeat("n", 64)
	for name, c := range map[string][2]string{
		"2.1 array without items":       {p(`{"type":"array"}`), p(`{"type":"array","items":{}}`)},
		"2.1 string or array":           {p(`{"type":["string","array"]}`), p(`{"anyOf":[{"type":"string"},{"type":"array","items":{}}]}`)},
		"2.2 object without properties": {`{"type":"object"}`, `{"type":"object","properties":{}}`},
		"2.3 references": {
			`{"type":"object","properties":{"p":{"anyOf":[{"$ref":"#/$defs/A"},{"type":"null"}]}},"$defs":{"A":{"type":"string"},"B":{}}}`,
			p(`{"anyOf":[{"type":"string"},{"type":"null"}]}`)},
		"2.3 cycles": {p(`{"$ref":"#"}`), p(p(p(`{"type":"object"}`)))},
		"2.4 union at the root": {
			`{"type":"object","oneOf":[{"properties":{"k":{"const":"a"},"x":{"type":"string"}},"required":["k","x"]},{"properties":{"k":{"const":"b"}},"required":["k"]}]}`,
			`{"type":"object","properties":{"k":{"type":"string","enum":["a","b"]},"x":{"type":"string"}},"required":["k"],"description":"Give (k=\"a\", x) or (k=\"b\")."}`},
		"2.5 illegal parameter names": {
			`{"type":"object","properties":{"$skip":{"type":"null"},"tags[]":{"type":"null"},"tags":{"type":"null"},"` + long + `n":{"type":"null"}},"required":["$skip"]}`,
			`{"type":"object","properties":{"skip":{"type":"null"},"tags_2":{"type":"null"},"tags":{"type":"null"},"` + long + `":{"type":"null"}},"required":["skip"]}`},
		"keywords that Gemini refuses": {p(`{"$schema":"x","type":"object","additionalProperties":{"type":"string"}}`),
			p(`{"type":"object","description":"Other keys take values of the schema {\"type\":\"string\"}."}`)},
		"items on a string":     {p(`{"type":"string","items":{}}`), p(`{"type":"string"}`)},
		"property with no type": {p(`{"enum":[1]}`), p(`{"enum":[1],"type":"number"}`)},
		"draft 4":               {p(`{"type":"number","required":true,"minimum":1,"exclusiveMinimum":true}`), p(`{"type":"number","exclusiveMinimum":1}`)},
	} {
		t.Run(name, func(t *testing.T) { equal(t, portable(t, "", c[0]).Tool("s-t").Definition.Get("inputSchema"), c[1]) })
	}
	m := portable(t, "", `{"oneOf":[{"type":"string"},{"type":"number"}]}`)
	if len(m.Tools) > 0 || !strings.Contains(m.Withheld[0].Reason, "cannot be merged") {
		t.Errorf("a union of scalars gave %+v", m)
	}
}

func TestAliasesLeadBack(t *testing.T) {
	tool := portable(t, "params: {$user: {value: ours}}", `{"properties":{"$user":{},"$skip":{"type":"integer","x-mcp-header":"Skip"},"free":{"type":"object"},`+
		`"copy":{"$ref":"#/properties/$skip"},"n":{"$ref":"#/$defs/N"}},"$defs":{"N":{"properties":{"$user":{},"n":{"items":{"$ref":"#/$defs/N"}}}}}}`).Tool("s-t")
	expect(t, tool.Marks, "[{Mcp-Param-Skip [skip]}]")
	equal(t, filled(t, tool, `{"skip":1,"free":{"skip":2},"n":{"n":[{"n":[{"n":[{"user":3}]}]}]}}`),
		`{"$skip":1,"free":{"skip":2},"n":{"n":[{"n":[{"n":[{"$user":3}]}]}]},"$user":"ours"}`)
}

func FuzzFillWithAliases(f *testing.F) {
	f.Add([]byte(`{"user":1,"$USER":2,"f":{"user":3,"$user":4},"$f":{"$User":5},"g":{"user":6}}`))
	f.Add([]byte(`{"\u0066":{"$user":1},"f":null}`))
	tool := portable(f, "params: {$user: {value: ours}, $f.$user: {value: ours}}",
		`{"properties":{"$user":{},"$f":{"$ref":"#/$defs/F"},"g":{"$ref":"#/$defs/F"}},"$defs":{"F":{"properties":{"$user":{}}}}}`).Tool("s-t")
	f.Fuzz(func(t *testing.T, data []byte) {
		arguments, err := wire.Validate(data)
		if err != nil {
			return
		}
		got, err := tool.Fill(arguments, menu.Sources{})
		if err != nil {
			return
		}
		var read struct {
			User string `json:"$user"`
			F    struct {
				User string `json:"$user"`
			} `json:"$f"`
		}
		if err := json.Unmarshal(got, &read); err != nil || read.User != "ours" || read.F.User != "ours" {
			t.Fatalf("%s became %s: %v", arguments, got, err)
		}
	})
}

// sample makes a value that is likely to fit schema.
func sample(random *rand.Rand, root, schema wire.Value, depth int) wire.Value {
	pick := func(values []wire.Value) wire.Value { return values[random.IntN(len(values))] }
	if ref := schema.Get("$ref").Text(); ref != "" {
		return sample(random, root, root.Get(strings.Split(ref, "/")[1:]...), depth)
	}
	if branches := append(schema.Get("anyOf").Items(), schema.Get("oneOf").Items()...); branches != nil && schema.Get("properties") == nil {
		return sample(random, root, pick(branches), depth)
	}
	for _, given := range []wire.Value{schema.Get("const"), schema.Get("minimum")} {
		if given != nil {
			return given
		}
	}
	if values := schema.Get("enum").Items(); values != nil {
		return pick(values)
	}
	kind := schema.Get("type")
	if kind.IsArray() {
		kind = pick(kind.Items())
	}
	switch {
	case depth > 8 || kind.Is("null"):
		return wire.Null
	case kind.Is("array"):
		return wire.Array(sample(random, root, schema.Get("items"), depth+1))
	case kind.Is("object") || schema.Get("properties") != nil:
		return schema.Get("properties").Object().Encode().MapMembers(func(name string, property wire.Value) wire.Value {
			if !strings.Contains(string(schema.Get("required")), `"`+name+`"`) && random.IntN(2) == 0 {
				return nil
			}
			return sample(random, root, property, depth+1)
		})
	case kind.Is("boolean"):
		return wire.True
	case kind.Is("number") || kind.Is("integer"):
		return wire.Int(1)
	}
	return wire.String("text")
}

func TestRealCatalogsUnderPortable(t *testing.T) {
	random, checked := rand.New(rand.NewPCG(5, 6)), 0
	for _, file := range savedCatalogs(t) {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		c := catalog("s", wire.Tools)
		c.Entries[wire.Tools] = wire.Value(data).Compact().Get("tools").Items()
		m := build(parse(t, "schemas: portable\nservers: {s: {command: x}}"), c)
		t.Logf("%s: %d bytes, %d portable", filepath.Base(file), len(build(servers(t, "s"), c).List(wire.Tools)), len(m.List(wire.Tools)))
		expect(t, len(m.Withheld), "0")
		for _, tool := range m.Tools {
			source, schema := tool.Source.Get("inputSchema"), tool.Definition.Get("inputSchema")
			for _, keyword := range []string{`"$ref":`, `"$defs":`, `"$schema":`, `"additionalProperties":`} {
				if strings.Contains(string(schema), keyword) {
					t.Errorf("%s still has %s", tool.Name, keyword)
				}
			}
			before, after := validator(t, source), validator(t, schema)
			for range 10 {
				if arguments := sample(random, source, source, 0); before(arguments) == nil {
					if checked++; after(arguments) != nil {
						t.Errorf("%s refuses %s: %v", tool.Name, arguments, after(arguments))
					}
				}
			}
		}
	}
	if t.Logf("%d valid arguments checked", checked); checked < 1000 {
		t.Error("too few samples were valid")
	}
}

func BenchmarkBuildSavedCatalogs(b *testing.B) {
	var tools []wire.Value
	for _, file := range savedCatalogs(b) {
		data, err := os.ReadFile(file)
		if err != nil {
			b.Fatal(err)
		}
		tools = append(tools, wire.Value(data).Compact().Get("tools").Items()...)
	}
	c, cfg := catalog("s", wire.Tools), servers(b, "s")
	for i := range int64(1000) {
		tool := tools[int(i)%len(tools)]
		add(c, wire.Tools, string(tool.With("name", wire.String(tool.Get("name").Text()+string(wire.Int(i))))))
	}
	for b.Loop() {
		build(cfg, c)
	}
}
