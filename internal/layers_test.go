// Package internal_test holds the direction of imports between the folders here.
package internal_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/maitre-mcp/maitre/"

// layers are the folders, lowest first, as in docs/architecture.md. Each may import only itself and those before it.
var layers = strings.Fields("base mcp config store identity llm menu history tools upstream gateway eval chat setup app console cli")

func layerOf(path string) int {
	folder, _, _ := strings.Cut(filepath.ToSlash(path), "/")
	return slices.Index(layers, folder)
}

func TestImportsPointDownward(t *testing.T) {
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "node_modules":
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		case layerOf(path) < 0:
			t.Errorf("%s is in no layer; move it, or add its folder here and to docs/architecture.md", path)
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			inner, internal := strings.CutPrefix(imported, "internal/")
			if ours && (!internal || layerOf(inner) > layerOf(path)) {
				t.Errorf("%s imports %s, which is above it; move the shared part down, or pass it in", path, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheArchitecturePageListsTheLayersInOrder(t *testing.T) {
	page, err := os.ReadFile("../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	rest := string(page)
	for _, layer := range slices.Backward(layers) {
		var found bool
		if _, rest, found = strings.Cut(rest, "\n| `"+layer+"` |"); !found {
			t.Fatalf("docs/architecture.md lacks a row for %s, below those of the layers above it", layer)
		}
	}
}
