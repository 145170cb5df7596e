package menu

import (
	"cmp"
	"slices"
	"strings"
)

// orderTools moves the tools that the config's order matches to the front.
func (b *builder) orderTools() {
	order := b.cfg.OrderOf(b.profile)
	if len(order) == 0 {
		return
	}
	placeOf := placesIn(order)
	places := make(map[*Tool]int, len(b.menu.Tools))
	for _, tool := range b.menu.Tools {
		places[tool] = placeOf(tool.Name)
	}
	slices.SortStableFunc(b.menu.Tools, func(x, y *Tool) int { return cmp.Compare(places[x], places[y]) })
}

// placesIn returns a function that gives the index of the first entry to match a name, or len(order).
// Plain names are looked up, since an order may list every tool of a large menu.
func placesIn(order []string) func(name string) int {
	exact := make(map[string]int, len(order))
	var globs []int
	for i, entry := range order {
		if _, repeated := exact[entry]; !repeated {
			exact[entry] = i
		}
		if isGlob(entry) {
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

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, `*?[\`) }
