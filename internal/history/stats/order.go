package stats

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

// docs/monitoring.md states these.
const (
	minCallsForOrder = 50   // to the listed tools
	maxOrdered       = 20   // tools to put first
	minPlacesSaved   = 1    // in the mean call
	minShareSaved    = 0.25 // of the mean call's place
)

// An Order is a proposed value of the config's order.
type Order struct {
	Path  []string   `json:"path"`  // of the key
	Value []string   `json:"value"` // the names of Tools, then the key's other entries
	YAML  string     `json:"yaml"`
	Tools []UsedTool `json:"tools"`
}

// A UsedTool is a listed tool with its calls.
type UsedTool struct {
	Name  string `json:"name"`
	Calls int64  `json:"calls"`
	Place int    `json:"place"` // as served, from 1
}

// CallsByTool counts the logged calls of m's profile by offered name, and leaves out the tools that have none.
// A call under an earlier name counts for the present one. configID is as in a store.CallFilter.
func CallsByTool(ctx context.Context, db *store.Store, configID string, m *menu.Menu) (map[string]int64, error) {
	u := use{}
	err := db.Rollups(ctx, configID, time.Time{}, func(_ int64, kind *store.Kind, tally *store.Tally) { u.add(kind, tally) })
	return u.byTool(m), err
}

// A use counts calls by profile and tool.
type use map[usedAs]int64

type usedAs struct{ profile, server, name, original string }

func (u use) add(kind *store.Kind, tally *store.Tally) {
	u[usedAs{kind.Profile, kind.Server, kind.Tool, kind.Original}] += tally.Calls
}

func (u use) byTool(m *menu.Menu) map[string]int64 {
	byName, byOriginal := map[toolName]int64{}, map[toolName]int64{}
	for as, calls := range u {
		if as.profile == m.Profile {
			byName[toolName{as.server, as.name}] += calls
			byOriginal[toolName{as.server, as.original}] += calls
		}
	}
	counts := map[string]int64{}
	for _, tool := range m.Tools {
		calls := byOriginal[toolName{tool.Server, tool.Original}]
		if tool.Variant != "" { // variants share their original
			calls = byName[toolName{tool.Server, tool.Name}]
		}
		if calls > 0 {
			counts[tool.Name] = calls
		}
	}
	return counts
}

// awaits reports whether a server that was called is missing from the menu for the time being.
func (u use) awaits(m *menu.Menu) bool {
	for as := range u {
		if as.profile == m.Profile && slices.Contains(m.Awaited, as.server) {
			return true
		}
	}
	return false
}

// order proposes to put the most used tools first. An order holds for all of
// a menu's clients and tools, so a query for some of them gets none.
func (h *history) order() []Conclusion {
	if q := h.query; h.menu == nil || q.Client != "" || q.Server != "" || q.Tool != "" || h.use.awaits(h.menu) {
		return nil
	}
	served := h.listedTools()
	byUse := slices.SortedStableFunc(slices.Values(served), func(a, b UsedTool) int { return cmp.Compare(b.Calls, a.Calls) })
	first := slices.DeleteFunc(byUse[:min(len(byUse), maxOrdered)], func(tool UsedTool) bool { return tool.Calls < minCases })
	calls, place := totalCalls(served), meanPlace(served)
	if calls < minCallsForOrder || placesSaved(served, first)/float64(calls) < max(minPlacesSaved, minShareSaved*place) {
		return nil
	}
	names := make([]string, len(first))
	for i, tool := range first {
		names[i] = tool.Name
	}
	rest := slices.DeleteFunc(served, func(tool UsedTool) bool { return slices.Contains(names, tool.Name) })
	kept := slices.DeleteFunc(slices.Clone(h.menu.Order), func(entry string) bool { return slices.Contains(names, entry) })
	value := slices.Concat(names, kept)
	edit := config.OrderEdit(h.menu.Profile, value)
	return []Conclusion{{
		Kind: KindOrder, Count: totalCalls(first), Of: calls,
		Message: fmt.Sprintf("Over %s, the tool called was at place %.1f in the list on average. It would be at %.1f with the most used first: %s.",
			prose.Counted(calls, "call"), place, meanPlace(slices.Concat(first, rest)), prose.Some(names, 3)),
		Advice: "Small models favour the first tools. A new order costs clients their prompt caches once.",
		Order:  &Order{Path: edit.Path, Value: value, YAML: config.Snippet([]config.Edit{edit}), Tools: first},
	}}
}

// listedTools returns those that every request carries, as served, but for maitre's own.
func (h *history) listedTools() (listed []UsedTool) {
	counts := h.use.byTool(h.menu)
	for _, tool := range h.menu.Tools {
		if h.isListed(tool) && tool.ForModel() {
			listed = append(listed, UsedTool{tool.Name, counts[tool.Name], len(listed) + 1})
		}
	}
	return listed
}

func totalCalls(tools []UsedTool) (calls int64) {
	for _, tool := range tools {
		calls += tool.Calls
	}
	return calls
}

func meanPlace(tools []UsedTool) float64 {
	var places int64
	for i, tool := range tools {
		places += int64(i+1) * tool.Calls
	}
	return share(places, totalCalls(tools))
}

// placesSaved adds up, over all calls, how far the tool called moves up. Passing another tool saves the
// difference of their calls. That counts only beyond two standard errors, since sorting by chance counts also saves places.
func placesSaved(served, first []UsedTool) (saved float64) {
	for _, tool := range first {
		for _, passed := range served[:tool.Place-1] {
			if more := float64(tool.Calls - passed.Calls); more > 2*math.Sqrt(float64(tool.Calls+passed.Calls)) {
				saved += more
			}
		}
	}
	return saved
}
