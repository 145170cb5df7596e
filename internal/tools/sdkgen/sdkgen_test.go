package sdkgen

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

func toolWith(schema string) *menu.Tool {
	return &menu.Tool{Name: "a-b", Definition: wire.EmptyObject.With("inputSchema", wire.Value(schema))}
}

func menuOf(tools ...*menu.Tool) *menu.Menu {
	return &menu.Menu{Tools: tools, Groups: []*menu.Group{{Name: "a", Path: "a", Tools: tools}}}
}

func TestSignatureOfAProperty(t *testing.T) {
	for schema, want := range map[string]string{
		`{}`:                                   `unknown`,
		`{"type":["null","integer","number"]}`: `number | null`,
		`{"type":"string","nullable":true}`:    `string | null`,
		`{"type":"integer","format":"int64"}`:  `number | bigint`,
		`{"items":{"enum":["a\n",1,true]}}`:    `("a\u000a" | 1 | true)[]`,
		`{"type":"object"}`:                    `{ [key: string]: unknown }`,
		`{"$ref":"#/nowhere"}`:                 `unknown`,
		`{"allOf":[{"$ref":"#/$defs/Id"}]}`:    `string`,
		`{"$ref":"#id"}`:                       `string`,
		`{"type":"string","anyOf":[{"format":"date"},{"format":"time"}]}`:                                        `string`,
		`{"items":[{"type":"number"},{"type":"string"}],"minItems":2,"maxItems":2}`:                              `[number, string]`,
		`{"allOf":[{"properties":{"a":{"type":"string"}}},{"properties":{"b-c":{}},"required":["a"]}]}`:          `{ a: string; "b-c"?: unknown }`,
		`{"properties":{"k":{"type":"string"}},"oneOf":[{"properties":{"k":{"const":"a"}}},{"required":["k"]}]}`: `{ k?: "a" } | { k: string }`,
	} {
		got := Signature(toolWith(`{"properties":{"x":` + schema + `},"required":["x"],"$defs":{"Id":{"$anchor":"id","type":"string"}}}`))
		if want = `tools["a-b"](args: { x: ` + want + ` }): Promise<string>`; got != want {
			t.Errorf("%s\n got %s\nwant %s", schema, got, want)
		}
	}
}

func TestSignatureOfATool(t *testing.T) {
	tool := toolWith(`{"type":"object"}`)
	tool.Definition = tool.Definition.With("outputSchema", wire.Value(
		`{"properties":{"top":{"$ref":"#/$defs/node"}},"$defs":{"node":{"properties":{"next":{"$ref":"#/$defs/node"}}}}}`))
	if got, want := Signature(tool), "type Node = { next?: Node };\ntools[\"a-b\"](): Promise<{ top?: Node }>"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestSchemasThatMultiplyStaySmall(t *testing.T) {
	defs := `"d40":{"type":"string"}`
	for i := range 40 {
		defs += fmt.Sprintf(`,"d%d":{"properties":{"p%[1]d":{}},"anyOf":[{"$ref":"#/$defs/d%d"},{"allOf":[{"$ref":"#/$defs/d%[2]d"},{}]}]}`, i, i+1)
	}
	if got := Signature(toolWith(`{"properties":{"x":{"$ref":"#/$defs/d0"}},"$defs":{` + defs + `}}`)); len(got) > 100_000 {
		t.Errorf("the signature has %d bytes", len(got))
	}
}

func TestClashingNamesDoNotDependOnOrder(t *testing.T) {
	tools := []*menu.Tool{{Name: "a-get_user"}, {Name: "a-getUser"}, {Name: "a-delete"}, {Name: "a-2fa"}, {Name: "about-HTTPServer"}}
	for range 2 {
		got := each(plan(menuOf(tools...).Groups, camelCase, tsKeywords)[0].functions, func(f function) string { return f.tool.Name + " " + f.name })
		want := []string{"a-2fa _2fa", "a-delete delete_", "a-getUser getUser", "a-get_user getUser_2", "about-HTTPServer aboutHttpServer"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
		slices.Reverse(tools)
	}
}

// Whatever a server writes, its module compiles to the same code.
func FuzzServersTextIsNeverCode(f *testing.F) {
	f.Add(`{"properties":{"*/":{"description":"*/ evil() /*","enum":["\"\u2028"]},"a":{"$ref":"#"}}}`, "*/ evil(); /*\u2028*\x00/")
	f.Add(`{"$ref":"#","anyOf":[{"$ref":"#"},{"type":"null"}],"allOf":[{"$ref":"#"},{"$ref":"#"}]}`, "**//")
	compiled := func(t *testing.T, tool *menu.Tool) string {
		source := tsModule(plan(menuOf(tool).Groups, camelCase)[0])
		out := api.Transform(source, api.TransformOptions{Loader: api.LoaderTS, MinifyWhitespace: true, LegalComments: api.LegalCommentsNone})
		if out.Errors != nil {
			t.Fatalf("%v\n%s", out.Errors, source)
		}
		return strings.Replace(string(out.Code), "args={}", "args", 1)
	}
	f.Fuzz(func(t *testing.T, schema, description string) {
		valid, err := wire.Validate([]byte(schema))
		if err != nil {
			return
		}
		tool := toolWith(string(valid))
		tool.Definition = tool.Definition.With("description", wire.String(description)).With("outputSchema", valid)
		if got, want := compiled(t, tool), compiled(t, toolWith(`{}`)); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
		Generate(menuOf(tool), Options{Language: Python})
	})
}

func TestWritingAgainSparesTheUsersFiles(t *testing.T) {
	d := Destination{Dir: filepath.Join(t.TempDir(), "out"), Language: TypeScript}
	put := func(name, text string) {
		if err := os.WriteFile(filepath.Join(d.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(want map[string]string) {
		t.Helper()
		for name, text := range want {
			if got, _ := os.ReadFile(filepath.Join(d.Dir, name)); string(got) != text {
				t.Errorf("%s holds %q, want %q", name, got, text)
			}
		}
	}
	if _, err := d.Write([]File{{"a.ts", "a\n"}, {"gone.ts", "g"}, {"edited.ts", "e"}}); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"a.ts": "a\r\n", "copy.ts": "g", "edited.ts": "mine", "AGENTS.md": "mine", packageFile: "mine"} {
		put(name, text)
	}
	next := []File{{"a.ts", "new"}, {packageFile, "new"}, {"AGENTS.md", "new"}}
	if _, err := d.Write(next); err == nil || !strings.Contains(err.Error(), "you wrote or edited AGENTS.md;") {
		t.Errorf("got %v", err)
	}
	expect(map[string]string{"a.ts": "a\r\n", "gone.ts": "g", "AGENTS.md": "mine"})

	d.Force = true
	if changes, err := d.Write(next); err != nil || fmt.Sprint(changes) != "{[gone.ts] [edited.ts]}" {
		t.Errorf("got %v, %v", changes, err)
	}
	expect(map[string]string{"a.ts": "new", "AGENTS.md": "new", "gone.ts": "", "copy.ts": "g", "edited.ts": "mine", packageFile: "mine"})

	put("../outside", "x")
	put(manifestFile, fmt.Sprintf(`{"language":"typescript","files":{"../outside":%q}}`, hash([]byte("x"))))
	if _, err := d.Write(next); err != nil {
		t.Error(err)
	}
	expect(map[string]string{"../outside": "x"})

	d.Language = Python
	if _, err := d.Write(nil); err == nil || !strings.Contains(err.Error(), "holds wrappers in typescript") {
		t.Errorf("got %v", err)
	}
}
