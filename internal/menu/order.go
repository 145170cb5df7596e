package menu

import (
	"cmp"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// orderTools moves the tools that the config's order matches to the front.
func (b *builder) orderTools() {
	if len(b.menu.Order) == 0 {
		return
	}
	b.warnOfUnmatchedOrder()
	placeOf := PlacesIn(b.menu.Order)
	places := make(map[*Tool]int, len(b.menu.Tools))
	for _, tool := range b.menu.Tools {
		places[tool] = placeOf(tool.Name)
	}
	slices.SortStableFunc(b.menu.Tools, func(x, y *Tool) int { return cmp.Compare(places[x], places[y]) })
}

func (b *builder) warnOfUnmatchedOrder() {
	key, at := "order", config.Position{File: b.cfg.Path}
	if p := b.profile; p != nil {
		if p.Order == nil {
			return // the top level's is written for the whole menu
		}
		key, at = "profiles."+p.Name+".order", p.At
	}
	b.warnOfUnmatchedGlobs(key, at, slices.DeleteFunc(slices.Clone(b.menu.Order), func(entry string) bool {
		return b.menu.Tool(entry) != nil || b.mayMeanToolLeftOut(entry)
	}))
}

// mayMeanToolLeftOut reports whether a glob matches a tool that a profile or a pin withholds,
// or could match one of a server that is not in the menu, whose tools are not known.
func (b *builder) mayMeanToolLeftOut(glob string) bool {
	if slices.ContainsFunc(b.menu.Withheld, func(w Withheld) bool { return w.List == wire.Tools && w.Name != "" && MatchGlob(glob, w.Name) }) {
		return true
	}
	if !b.profile.Has(config.WorkflowServer) && slices.ContainsFunc(b.cfg.Workflows, func(w *config.Workflow) bool { return MatchGlob(glob, w.Name) }) {
		return true
	}
	return slices.ContainsFunc(b.cfg.Servers, func(server *config.Server) bool {
		return (!server.Enabled || !b.profile.Has(server.Name)) && mayOffer(server, glob)
	})
}

// mayOffer judges from the config alone whether a glob may match one of a server's offered names.
func mayOffer(server *config.Server, glob string) bool {
	if server.Declared == nil && strings.HasPrefix(glob, server.Prefix) {
		return true
	}
	return slices.ContainsFunc(server.Tools, func(rule *config.Tool) bool {
		return MatchGlob(glob, cmp.Or(rule.Name, server.Prefix+rule.Key)) ||
			slices.ContainsFunc(rule.Variants, func(variant *config.Override) bool { return MatchGlob(glob, variant.Key) })
	})
}

// PlacesIn returns a function that gives the index of the first entry to match a name, or len(order).
// Plain names are looked up, since an order may list every tool of a large menu.
func PlacesIn(order []string) func(name string) int {
	exact := make(map[string]int, len(order))
	var globs []int
	for i, entry := range order {
		if _, repeated := exact[entry]; !repeated {
			exact[entry] = i
		}
		if strings.ContainsAny(entry, `*?[\`) {
			globs = append(globs, i)
		}
	}
	return func(name string) int {
		place, named := exact[name]
		if !named {
			place = len(order)
		}
		for _, i := range globs {
			if i < place && MatchGlob(order[i], name) {
				return i
			}
		}
		return place
	}
}
