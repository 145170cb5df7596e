package curation

import (
	"slices"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// KeepPlaces returns edits, followed by those that keep each tool that they rename in its place
// in every order. An order that edits change themselves is left as they have it.
func KeepPlaces(cfg *config.Config, catalogs []*menu.Catalog, edits []config.Edit) []config.Edit {
	profiles := profilesWithOrder(cfg)
	if profiles == nil || !slices.ContainsFunc(edits, mayRename) {
		return edits
	}
	edited, err := EditedConfig(cfg, edits)
	if err != nil {
		return edits // whoever applies them gets this error
	}
	edits = slices.Clip(edits)
	for _, profile := range profiles {
		view := menu.View{Profile: profile}
		before, after := menu.Build(catalogs, cfg, view), menu.Build(catalogs, edited, view)
		if !slices.Equal(before.Order, after.Order) {
			continue
		}
		if order := withNewNames(before, after); !slices.Equal(order, before.Order) {
			edits = append(edits, config.OrderEdit(profile, order))
		}
	}
	return edits
}

// profilesWithOrder has the empty name for the top level.
func profilesWithOrder(cfg *config.Config) (names []string) {
	if len(cfg.Order) > 0 {
		names = append(names, "")
	}
	for _, p := range cfg.Profiles {
		if len(p.Order) > 0 {
			names = append(names, p.Name)
		}
	}
	return names
}

// withNewNames returns before's order, with each tool's new names in the place of the name that it lost.
func withNewNames(before, after *menu.Menu) []string {
	order, placeOf := before.Order, menu.PlacesIn(before.Order)
	entries := slices.Collect(slices.Chunk(order, 1)) // what each is to become
	was, is := namesByOriginal(before), namesByOriginal(after)
	for i, tool := range before.Tools {
		key, place := originalOf(tool), placeOf(tool.Name)
		if place == len(order) || slices.Contains(is[key], tool.Name) {
			continue
		}
		moved := slices.DeleteFunc(slices.Clone(is[key]), func(name string) bool {
			return slices.Contains(was[key], name) || placeOf(name) == place
		})
		was[key] = append(was[key], moved...) // so that another variant does not place them again
		switch {
		case len(moved) == 0:
		case order[place] == tool.Name:
			entries[place] = moved
		case i == 0 || placeOf(before.Tools[i-1].Name) != place: // the first of a glob's tools
			entries[place] = slices.Concat(moved, entries[place])
		default: // there is no place inside a glob
			entries[place] = slices.Concat(entries[place], moved)
		}
	}
	return slices.Concat(entries...)
}

type originalKey struct{ server, name string }

func originalOf(tool *menu.Tool) originalKey { return originalKey{tool.Server, tool.Original} }

// namesByOriginal gives several names to a tool that has variants.
func namesByOriginal(m *menu.Menu) map[originalKey][]string {
	names := make(map[originalKey][]string, len(m.Tools))
	for _, tool := range m.Tools {
		names[originalOf(tool)] = append(names[originalOf(tool)], tool.Name)
	}
	return names
}
