package config

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/maitre-mcp/maitre/internal/config/tree"
)

var update = flag.Bool("update", false, "rewrite maitre.schema.json and the key tables of docs/config.md")

func keepFresh(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		write(t, path, want)
	}
	if contents(t, path) != want {
		t.Errorf("%s is stale; run go test ./internal/config -update", path)
	}
}

func contents(t *testing.T, path string) string {
	t.Helper()
	text, err := new(decoder).readInputText(path)
	if err != nil {
		t.Fatal(path, err)
	}
	return text
}

func TestSchemaFileIsFresh(t *testing.T) {
	keepFresh(t, "../../maitre.schema.json", string(Schema()))
}

func TestKeyTablesAreFresh(t *testing.T) {
	const path = "../../docs/config.md"
	page := contents(t, path)
	types := []reflect.Type{reflect.TypeFor[Config]()}
	for i := 0; i < len(types); i++ {
		marker := "<!-- keys: " + types[i].Name() + " -->\n"
		before, rest, found := strings.Cut(page, marker)
		_, after, closed := strings.Cut(rest, "<!-- end -->")
		if !found || !closed {
			t.Fatalf("%s needs a section with %s<!-- end -->", path, marker)
		}
		rows := keyRows(t, types[i], "", &types)
		page = before + marker + "| Key | Type | Default | Meaning |\n|---|---|---|---|\n" + rows + "\n<!-- end -->" + after
	}
	keepFresh(t, path, page)
}

// keyRows adds to named the types that need a table of their own.
func keyRows(t *testing.T, of reflect.Type, prefix string, named *[]reflect.Type) string {
	t.Helper()
	var rows strings.Builder
	for _, k := range keysOf(of) {
		if k.doc == "" {
			t.Errorf("%s.%s has no doc tag", of.Name(), k.name)
		}
		if k.typ.Kind() == reflect.Pointer {
			k.typ = k.typ.Elem()
		}
		name, preset := "`"+prefix+k.name+"`", ""
		if k.expand {
			name += " †"
		}
		if k.preset != "" {
			value, _ := json.Marshal(k.defaultValue())
			preset = "`" + strings.Trim(string(value), `"`) + "`"
		}
		fmt.Fprintf(&rows, "| %s | %s | %s | %s |\n", name, typeName(k), preset, k.doc)
		if k.typ.Kind() == reflect.Struct {
			rows.WriteString(keyRows(t, k.typ, prefix+k.name+".", named))
		} else if k.typ.Kind() == reflect.Slice && isNamed(k.typ.Elem()) && !slices.Contains(*named, k.typ.Elem().Elem()) {
			*named = append(*named, k.typ.Elem().Elem())
		}
	}
	return rows.String()
}

func typeName(k key) string {
	switch kind := k.typ.Kind(); {
	case k.enum != nil:
		return "`" + strings.Join(k.enum, "`, `") + "`"
	case k.form == "path" || k.form == "size":
		return k.form
	case isDuration(k.typ):
		return "duration"
	case isJSON(k.typ) && k.form != "object":
		return "any"
	case isJSON(k.typ), kind == reflect.Struct, kind == reflect.Map, kind == reflect.Slice && isNamed(k.typ.Elem()):
		return "map"
	case kind == reflect.Slice:
		return "list"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.String:
		return "text"
	}
	return "number"
}

func editorSchema(t *testing.T) *jsonschema.Resolved {
	t.Helper()
	var s jsonschema.Schema
	if err := json.Unmarshal(Schema(), &s); err != nil {
		t.Fatal(err)
	}
	resolved, err := s.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

func validate(t *testing.T, s *jsonschema.Resolved, text string) error {
	t.Helper()
	var value any
	if err := json.Unmarshal(tree.NewSource("maitre.yaml").Read([]byte(text)).AppendJSON(nil, (*tree.Node).Scalar), &value); err != nil {
		t.Fatal(err)
	}
	return s.Validate(value)
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	s := editorSchema(t)
	if err := validate(t, s, contents(t, "testdata/full.yaml")); err != nil {
		t.Error(err)
	}
	for _, text := range []string{
		"servres: {}", "list_wait: 30", "max_message_size: big", "limits: {sessions: 0}",
		"servers: {a: {url: x, transport: ws}}", "servers: {a: {command: x, tools: {t: {params: {p: {vlue: 1}}}}}}",
	} {
		if _, err := Parse("maitre.yaml", []byte(text)); err == nil || validate(t, s, text) == nil {
			t.Errorf("%s: want both the loader and the schema to refuse it", text)
		}
	}
}

// A block whose fence says more than "yaml", as in "yaml ignore", is left alone, as is Prometheus's config.
func TestExamplesInDocsLoad(t *testing.T) {
	s := editorSchema(t)
	fence := regexp.MustCompile("(?ms)^ *```ya?ml *\n(.*?)^ *```")
	pages, _ := filepath.Glob("../../docs/*.md")
	guides, _ := filepath.Glob("../../docs/guides/*.md")
	examples := 0
	for _, path := range append(append(pages, guides...), "../../README.md") {
		page := contents(t, path)
		for _, span := range fence.FindAllStringSubmatchIndex(page, -1) {
			examples++
			text, line := page[span[2]:span[3]], 1+strings.Count(page[:span[2]], "\n")
			c, err := Parse("maitre.yaml", []byte(text))
			if err == nil {
				err = validate(t, s, text)
			}
			if err != nil {
				t.Errorf("%s:%d: %v", path, line, err)
			} else if len(c.Warnings) > 0 {
				t.Errorf("%s:%d: %v", path, line, c.Warnings)
			}
		}
	}
	if examples == 0 {
		t.Error("found no examples")
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
