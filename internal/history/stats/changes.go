package stats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/store"
)

// A Change compares a tool's latest wording with the one before it.
type Change struct {
	At      time.Time `json:"at"`      // the latest wording's first call
	Verdict string    `json:"verdict"` // better, worse or unclear, by the error rate
	Before  Wording   `json:"before"`
	After   Wording   `json:"after"`
}

// A Wording is one version of a tool's name and description, with the figures of its calls.
type Wording struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Figures
}

// A text is what a model reads of a tool.
type text struct{ name, description, schema string }

func (h *history) changes(ctx context.Context, db *store.Store) (found []Conclusion, err error) {
	all, edited := h.versions(), 0
	for _, versions := range all {
		if len(versions) > 1 {
			edited++
		}
	}
	for tool, versions := range all {
		if len(versions) < 2 || !h.query.hasTool(tool.server, tool.name) {
			continue
		}
		texts := store.Tallies[text]{}
		for version, tally := range versions {
			stored, err := db.ToolVersion(ctx, version)
			if errors.Is(err, store.ErrNotFound) {
				continue
			} else if err != nil {
				return nil, err
			}
			d := wire.Value(stored.Definition)
			texts.Of(text{d.Get("name").Text(), d.Get("description").Text(), string(d.Get("inputSchema").Compact())}).Merge(tally)
		}
		if c, holds := compare(tool, texts, edited); holds {
			found = append(found, c)
		}
	}
	return found, nil
}

// versions gathers each tool's calls by version, under its latest name.
func (h *history) versions() map[toolName]store.Tallies[string] {
	// A server's tool may have had several names in turn, or have several at once, as variants do.
	names := map[toolName]store.Tallies[string]{}
	for kind, tally := range h.kinds {
		talliesOf(names, toolName{kind.Server, kind.Original}).Of(kind.Tool).Merge(tally)
	}
	versions := map[toolName]store.Tallies[string]{}
	for kind, tally := range h.kinds {
		if kind.Version != "" {
			name := h.latestName(kind.Tool, names[toolName{kind.Server, kind.Original}])
			talliesOf(versions, toolName{kind.Server, name}).Of(kind.Version).Merge(tally)
		}
	}
	return versions
}

func talliesOf(all map[toolName]store.Tallies[string], tool toolName) store.Tallies[string] {
	if all[tool] == nil {
		all[tool] = store.Tallies[string]{}
	}
	return all[tool]
}

// latestName follows a rename: name has left the menu, and the one name on it came into use afterwards.
func (h *history) latestName(name string, names store.Tallies[string]) string {
	if h.menu == nil || h.menu.Tool(name) != nil {
		return name
	}
	for other, tally := range names {
		if tool := h.menu.Tool(other); tool != nil && tool.Variant == "" && tally.First >= names[name].Last {
			return other
		}
	}
	return name
}

// compare sets the wording that was used last against the last earlier one with enough calls.
func compare(tool toolName, texts store.Tallies[text], comparisons int) (Conclusion, bool) {
	order := slices.SortedFunc(maps.Keys(texts), func(a, b text) int {
		return cmp.Or(cmp.Compare(texts[b].Last, texts[a].Last), cmp.Compare(texts[b].First, texts[a].First))
	})
	if len(order) < 2 || texts[order[0]].Calls < minCalls {
		return Conclusion{}, false
	}
	at := slices.IndexFunc(order[1:], func(t text) bool { return texts[t].Calls >= minCalls })
	if at < 0 {
		return Conclusion{}, false
	}
	old, latest := order[1+at], order[0]
	before, after := texts[old], texts[latest]
	if after.First < before.First { // it went back to an earlier wording, or both are in use
		old, latest, before, after = latest, old, after, before
	}
	change := &Change{
		At: time.UnixMilli(after.First).UTC(), Verdict: verdict(before, after, comparisons),
		Before: Wording{old.name, old.description, figuresOf(before)},
		After:  Wording{latest.name, latest.description, figuresOf(after)},
	}
	c := Conclusion{Kind: KindChanged, Server: tool.server, Tool: tool.name, Count: after.Errors, Of: after.Calls, Change: change}
	outcome := map[string]string{"better": "failed less often", "worse": "failed more often", "unclear": "showed no clear difference"}
	c.Message = fmt.Sprintf("%s %s after its %s changed: errors in %s before, and in %s after.", tool.name, outcome[change.Verdict],
		difference(old, latest), outOf(before.Errors, before.Calls, "call"), outOf(after.Errors, after.Calls, "call"))
	if change.Verdict == "worse" && latest == order[0] {
		c.Advice = "Unless its server was at fault, go back to the earlier wording."
	}
	return c, true
}

func difference(old, latest text) string {
	switch {
	case old.description != latest.description:
		return "description"
	case old.schema != latest.schema:
		return "parameters"
	}
	return "name"
}

// verdict applies the two-proportion z-test at 95%, with a continuity correction, since samples may be small.
// The 5% is shared among the comparisons, or one edited tool in twenty would be blamed or praised by chance.
func verdict(before, after *store.Tally, comparisons int) string {
	z := math.Sqrt2 * math.Erfinv(1-0.05/float64(comparisons))
	gain := share(before.Errors, before.Calls) - share(after.Errors, after.Calls)
	pooled := share(before.Errors+after.Errors, before.Calls+after.Calls)
	weight := 1/float64(before.Calls) + 1/float64(after.Calls)
	switch {
	case math.Abs(gain)-weight/2 <= z*math.Sqrt(pooled*(1-pooled)*weight):
		return "unclear"
	case gain > 0:
		return "better"
	}
	return "worse"
}
