package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInputPastALimitIsRefused(t *testing.T) {
	const million = 1_000_000
	aliased := func(anchor string) string {
		return "x-a: &a " + anchor + "\nx-b: [" + strings.Repeat("*a,", 5000) + "]"
	}
	brackets := strings.Repeat("[", million)
	for name, c := range map[string]struct{ text, want string }{
		"deep.json":            {`{"a":` + brackets, "deep.json:1:206: this nests more than 200 deep"},
		"deep after note.json": {`/* " */ {"a\"": // "` + "\n" + brackets, "nests more than 200 deep"},
		"deep.yaml":            {"a: " + brackets[:5000] + strings.Repeat("]", 5000), "nests more than 200 deep"},
		"deeper.yaml":          {"a: " + brackets, "too many values"},
		"deep.toml":            {strings.Repeat("a.", 5000) + "a = 1", "nests more than 200 deep"},
		"deeper.toml":          {strings.Repeat("a.", million) + "a = 1", "too many values"},
		"wide.json":            {`{"a":[` + strings.Repeat("1,", million) + `1]}`, "too many values"},
		"long alias.yaml":      {aliased(strings.Repeat("x", 100_000)), "aliases repeat more than 16 MiB"},
		"wide alias.yaml":      {aliased("[" + strings.Repeat("1,", 5000) + "]"), "aliases repeat more than 16 MiB"},
		"own alias.yaml":       {"x-a: &a {b: *a, c: *a}", "an alias that refers to itself"},

		"small alias.yaml": {aliased("{confirm: true, timeout: 5m}"), ""},
		"history.json":     {`{"x-a": "` + brackets + `,,"} // ` + brackets, ""},
	} {
		_, err := Parse(name, []byte(c.text))
		if (err == nil) != (c.want == "") || err != nil && (!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n")) {
			t.Errorf("%s: got %.300v, want %q alone", name, err, c.want)
		}
	}
}

func TestAFileCannotBeIncludedWithoutEnd(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "blank"), []byte(strings.Repeat(" ", 1<<20)), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Parse(filepath.Join(dir, "maitre.yaml"), fmt.Appendf(nil, "cases: %q", strings.Repeat("${file:blank}", 5000)))
	if err == nil || !strings.Contains(err.Error(), "over 64 MiB") {
		t.Errorf("got %.300v", err)
	}
}
