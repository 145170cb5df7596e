package pins

import (
	"fmt"
	"slices"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// Choose returns the changes of the named tools. A name is one that a
// menu offers or would offer once approved, or else SERVER/ORIGINAL.
func Choose(cfg *config.Config, catalogs []*menu.Catalog, changes []Change, names []string) ([]Change, error) {
	known := toolsByName(cfg, catalogs)
	chosen := map[serverTool]bool{}
	for _, name := range names {
		tool, ok := known[name]
		if !ok {
			return nil, fmt.Errorf(`no running server has a tool %q; "maitre approve" lists the changed ones as SERVER/TOOL`, name)
		}
		chosen[tool] = true
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return !chosen[serverTool{c.Server, c.Tool}] }), nil
}

// A serverTool is a tool by the name that its server gives it.
type serverTool struct{ server, original string }

func toolsByName(cfg *config.Config, catalogs []*menu.Catalog) map[string]serverTool {
	known := map[string]serverTool{}
	var unblocked []*menu.Catalog
	for _, catalog := range catalogs {
		whole := *catalog
		whole.Blocked = nil
		unblocked = append(unblocked, &whole)
		for _, definition := range catalog.Entries[wire.Tools] {
			original := definition.Get("name").Text()
			known[catalog.Server+"/"+original] = serverTool{catalog.Server, original}
		}
	}
	// An offered name has no slash, so it cannot take the place of one above.
	for _, tool := range menu.Build(unblocked, cfg, menu.View{}).Tools {
		known[tool.Name] = serverTool{tool.Server, tool.Original}
	}
	return known
}
