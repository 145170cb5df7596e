package stats_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/history/stats"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t testing.TB, dir string) *store.Store {
	db := must(store.Open(t.Context(), dir))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func menuOf(m *menu.Menu) stats.MenuFunc {
	return func() (*menu.Menu, func(int) int) { return m, func(int) int { return 100 } }
}

// offering builds the menu of a server "s" with the tools a, b and c, under the given rules.
func offering(t *testing.T, rules string, settings ...string) *menu.Menu {
	path := filepath.Join(t.TempDir(), "maitre.yaml")
	if err := os.WriteFile(path, []byte(strings.Join(append(settings, `servers: {s: {command: s, prefix: "", tools: {`+rules+`}}}`), "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	catalog := &menu.Catalog{Server: "s", Revision: wire.LatestLegacy}
	for _, name := range []string{"a", "b", "c"} {
		catalog.Entries[wire.Tools] = append(catalog.Entries[wire.Tools], fmt.Appendf(nil, `{"name":%q,"inputSchema":{"type":"object"}}`, name))
	}
	return menu.Build([]*menu.Catalog{catalog}, must(config.Load(path)), menu.View{Revision: wire.LatestLegacy})
}

// A run is some calls that are alike.
type run struct {
	n    int
	call store.Call
}

func logged(t *testing.T, runs ...run) *store.Store {
	db, at := open(t, ""), time.Now().Add(-30*time.Minute)
	var calls []store.Call
	var versions []store.ToolVersion
	for _, r := range runs {
		c := r.call
		if c.Server = "s"; c.Original == "" {
			c.Original = c.Tool
		}
		versions = append(versions, store.ToolVersion{Version: c.Version, Definition: fmt.Sprintf(`{"name":%q,"description":%q}`, c.Tool, c.Version)})
		for range r.n {
			if at = at.Add(time.Second); r.call.Time.IsZero() {
				c.Time = at
			}
			calls = append(calls, c)
		}
	}
	if err := db.AddCalls(t.Context(), calls, versions); err != nil {
		t.Fatal(err)
	}
	return db
}

func TestConclusions(t *testing.T) {
	type call = store.Call
	for name, test := range map[string]struct {
		runs  []run
		rules string
		query stats.Query
		want  []string
	}{
		"too few calls": {runs: []run{{9, call{Tool: "a", BadArguments: true, After: "a", AfterFailed: true}}}},
		"too rare":      {runs: []run{{40, call{Tool: "a"}}, {4, call{Tool: "a", BadArguments: true}}}},
		"bad arguments": {
			runs: []run{{15, call{Tool: "a"}}, {5, call{Tool: "a", BadArguments: true}}},
			want: []string{"a got arguments that fail its schema in 5 of 20 calls (25%)."},
		},
		"retries apart from repeats": {
			runs: []run{{4, call{Tool: "a", After: "a", AfterFailed: true, Repeated: true}}, {6, call{Tool: "a", After: "a", Repeated: true}}},
			want: []string{"a was retried straight after a failure in 4 of 10 calls (40%).", "a had just succeeded with the same arguments in 6 of 10 calls (60%)."},
		},
		"a switch, seen through a filter that leaves out the other tool": {
			runs:  []run{{10, call{Tool: "a", Failed: true}}, {6, call{Tool: "b", After: "a", AfterFailed: true}}, {9, call{Tool: "c", After: "a"}}},
			query: stats.Query{Tool: "a"},
			want:  []string{"a was followed by a switch to b after 6 of 10 failures (60%)."},
		},
		"never called, though a rename is no reason": {
			runs: []run{{50, call{Tool: "a"}}}, rules: "a: {name: first}",
			want: []string{"s spends 200 tokens of every request (67% of the menu) on 2 tools that none of 50 calls used: b, c."},
		},
		"a filter makes no tool unused": {runs: []run{{50, call{Tool: "a"}}, {1, call{Tool: "b"}}}, query: stats.Query{Tool: "b"}},
		"better": {
			runs: []run{{8, call{Tool: "a", Version: "1", Failed: true}}, {2, call{Tool: "a", Version: "1"}}, {1, call{Tool: "a", Version: "draft"}}, {20, call{Tool: "a", Version: "2"}}},
			want: []string{"a failed less often after its description changed: errors in 8 of 10 calls (80%) before, and in 0 of 20 calls (0%) after."},
		},
		"within chance": {
			runs: []run{{3, call{Tool: "a", Version: "1", Failed: true}}, {7, call{Tool: "a", Version: "1"}}, {10, call{Tool: "a", Version: "2"}}},
			want: []string{"a showed no clear difference after its description changed: errors in 3 of 10 calls (30%) before, and in 0 of 10 calls (0%) after."},
		},
		"too soon to compare": {runs: []run{{20, call{Tool: "a", Version: "1", Failed: true}}, {9, call{Tool: "a", Version: "2"}}}},
		"worse, across a rename": {
			runs:  []run{{30, call{Tool: "a", Version: "1"}}, {30, call{Tool: "first", Original: "a", Version: "2", Failed: true}}},
			rules: "a: {name: first}", query: stats.Query{Tool: "first"},
			want: []string{"first failed more often after its description changed: errors in 0 of 30 calls (0%) before, and in 30 of 30 calls (100%) after."},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, c := range must(stats.Read(t.Context(), logged(t, test.runs...), test.query, menuOf(offering(t, test.rules)))).Conclusions {
				got = append(got, c.Message)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got  %q\nwant %q", got, test.want)
			}
		})
	}
}

func TestEveryViewAddsUpToTheTotal(t *testing.T) {
	now := time.Now()
	var runs []run
	for i, age := range []time.Duration{-time.Hour, time.Minute, 5 * time.Hour, 72 * time.Hour, 900 * time.Hour} {
		runs = append(runs, run{1 << i, store.Call{Time: now.Add(-age), Tool: fmt.Sprint(i), Client: fmt.Sprint(i % 2), Profile: fmt.Sprint(i % 3)}})
	}
	db := logged(t, runs...)
	for q, want := range map[stats.Query]int64{
		{}: 31, {Since: now.Add(-time.Hour)}: 3, {Since: now.Add(-5 * time.Hour)}: 7, {Since: now.Add(-168 * time.Hour)}: 15,
		{Since: now.AddDate(-90, 0, 0)}: 31, {Since: now.AddDate(1, 0, 0)}: 0, {Client: "1"}: 10, {Profile: "1"}: 18, {Tool: "2"}: 4, {Server: "other"}: 0,
	} {
		r := must(stats.Read(t.Context(), db, q, menuOf(nil)))
		sums := [5]int64{r.Total.Calls}
		for _, step := range r.Timeline {
			sums[1] += step.Calls
		}
		for i, groups := range [][]stats.Group{r.Tools, r.Servers, r.Clients} {
			for _, group := range groups {
				sums[2+i] += group.Calls
			}
		}
		if sums != [5]int64{want, want, want, want, want} || len(r.Timeline) > 101 {
			t.Errorf("%+v: sums %v in %d steps, want %d", q, sums, len(r.Timeline), want)
		}
	}
}

func TestInSearchModeOnlyPinnedToolsCostWhenUnused(t *testing.T) {
	db := logged(t, run{50, store.Call{Tool: "a", Failed: true}}, run{40, store.Call{Tool: menu.SearchTools, After: "a", AfterFailed: true}})
	got := must(stats.Read(t.Context(), db, stats.Query{}, menuOf(offering(t, "", "mode: search", "pinned: [a, b]")))).Conclusions
	const want = "s spends 100 tokens of every request (50% of what is pinned) on 1 tool that none of 90 calls used: b."
	if len(got) != 1 || got[0].Message != want {
		t.Errorf("got %+v", got)
	}
}

func TestAnOrderIsProposedFromUse(t *testing.T) {
	type call = store.Call
	lopsided := []run{{45, call{Tool: "c"}}, {5, call{Tool: "b"}}, {2, call{Tool: "a"}}}
	for name, test := range map[string]struct {
		runs     []run
		rules    string
		settings []string
		query    stats.Query
		want     string
	}{
		"most used first":          {runs: lopsided, want: "order: [c, b]\n"},
		"the user's entries stay":  {runs: lopsided, settings: []string{"order: [a*, b]"}, want: "order: [c, b, a*]\n"},
		"under its present name":   {runs: lopsided, rules: "c: {name: third}", want: "order: [third, b]\n"},
		"already so":               {runs: lopsided, settings: []string{"order: [c, b]"}},
		"too few calls":            {runs: []run{{49, call{Tool: "c"}}, {9, call{Tool: "gone"}}}},
		"too small a difference":   {runs: []run{{300, call{Tool: "a"}}, {400, call{Tool: "b"}}, {500, call{Tool: "c"}}}},
		"another profile's calls":  {runs: []run{{60, call{Tool: "c", Profile: "p"}}}},
		"one client's calls":       {runs: []run{{60, call{Tool: "c", Client: "x"}}}, query: stats.Query{Client: "x"}},
		"only what a search finds": {runs: lopsided, settings: []string{"mode: search", "pinned: [a, b]"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := proposed(t, logged(t, test.runs...), test.query, offering(t, test.rules, test.settings...))
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func proposed(t *testing.T, db *store.Store, q stats.Query, m *menu.Menu) string {
	for _, c := range must(stats.Read(t.Context(), db, q, menuOf(m))).Conclusions {
		if c.Kind == stats.KindOrder {
			return c.Order.YAML
		}
	}
	return ""
}

func TestAProfilesOrderRestsOnItsOwnCalls(t *testing.T) {
	db := logged(t, run{60, store.Call{Tool: "c", Profile: "p"}}, run{4, store.Call{Tool: "old", Original: "a", Profile: "p"}}, run{90, store.Call{Tool: "b"}})
	m := offering(t, "")
	m.Profile = "p"
	if got := proposed(t, db, stats.Query{Profile: "p"}, m); got != "profiles:\n  p:\n    order: [c, a]\n" {
		t.Errorf("got %q", got)
	}
	if got := fmt.Sprint(must(stats.CallsByTool(t.Context(), db, "", m))); got != "map[a:4 c:60]" {
		t.Errorf("got %s", got)
	}
	m.Awaited = []string{"s"}
	if got := proposed(t, db, stats.Query{Profile: "p"}, m); got != "" {
		t.Errorf("with a server down, got %q", got)
	}
}

func TestChanceProposesNoOrder(t *testing.T) {
	m, random := &menu.Menu{}, rand.New(rand.NewPCG(1, 2))
	for i := range 40 {
		m.Tools = append(m.Tools, &menu.Tool{Server: "s", Name: fmt.Sprint("t", i), Original: fmt.Sprint("t", i)})
	}
	const trials = 20
	var runs []run
	for i := range trials * 60 {
		runs = append(runs, run{1, store.Call{Tool: m.Tools[random.IntN(len(m.Tools))].Name, Profile: fmt.Sprint(i % trials)}})
	}
	db := logged(t, runs...)
	for i := range trials {
		m.Profile = fmt.Sprint(i)
		if got := proposed(t, db, stats.Query{Profile: m.Profile}, m); got != "" {
			t.Errorf("equally likely tools gave %q", got)
		}
	}
}
