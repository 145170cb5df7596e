package curation

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

func parse(t *testing.T, text string) *config.Config {
	t.Helper()
	cfg, err := config.Parse("maitre.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}
func tempStore(t *testing.T) *store.Lazy {
	db := store.NewLazy(t.TempDir())
	t.Cleanup(func() { _ = db.Close() })
	return db
}

var rename = []config.Edit{{Path: []string{"servers", "s", "tools", "read", "name"}, Value: wire.String("fetch")}}

func TestAnAppliedEditIsInTheHistoryAndCanBeReverted(t *testing.T) {
	const before = "# Mine\nservers:\n  s:\n    command: s\n"
	cfg, reloads := &config.Config{Path: filepath.Join(t.TempDir(), "maitre.yaml")}, 0
	if err := os.WriteFile(cfg.Path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	e := &Editor{Config: func() *config.Config { return cfg }, Store: tempStore(t), Reload: func() { reloads++ }}
	apply := func(plan *Plan, err error) Saved {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		saved, err := e.Apply(t.Context(), "Rename", plan)
		if err != nil || saved.Warning != "" {
			t.Fatal(saved, err)
		}
		return saved
	}
	saved := apply(e.Plan(rename))
	if again := apply(e.Plan(rename)); saved.ID == "" || again.ID != "" {
		t.Errorf("the edit has the id %q, and its repetition %q", saved.ID, again.ID)
	}
	apply(e.PlanRevert(t.Context(), saved.ID))
	history, _, err := e.History(t.Context())
	if after, _ := os.ReadFile(cfg.Path); string(after) != before || len(history) != 2 || reloads != 3 || err != nil {
		t.Errorf("%d edits, %d reloads, %v; the file is\n%s", len(history), reloads, err, after)
	}
}

func originalIn(cfg *config.Config, name string) *Original {
	catalog := &menu.Catalog{Server: "s"}
	for _, name := range []string{"read", "reap", "write"} {
		catalog.Entries[wire.Tools] = append(catalog.Entries[wire.Tools], wire.Value(`{"inputSchema":{"type":"object"}}`).With("name", wire.String(name)))
	}
	return FindOriginal(cfg, []*menu.Catalog{catalog}, "s", name)
}

func TestADraftWarnsOfAProfileThatLosesTheTool(t *testing.T) {
	path := filepath.Join(t.TempDir(), "maitre.yaml")
	if err := os.WriteFile(path, []byte("servers:\n  s:\n    command: s\nprofiles:\n  p:\n    include: [s-read]\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	unpinned := func(_ *config.Config, c *menu.Catalog) *menu.Catalog { return c }
	draft, err := originalIn(cfg, "read").Draft(menu.View{}, rename, []string{"p"}, unpinned)
	if err != nil || len(draft.Tools) != 1 || draft.Tools[0].Name != "fetch" || !slices.Contains(draft.Warnings, `the profile "p" will no longer offer this tool`) {
		t.Errorf("got %+v, %v", draft, err)
	}
}

func TestAdmittingAToolAdmitsNoOther(t *testing.T) {
	cfg := parse(t, `servers: {s: {command: s, exclude: ["rea*"]}}`)
	edits, warning := originalIn(cfg, "read").Admit()
	if len(edits) != 1 || string(edits[0].Value) != `["reap"]` || warning == "" {
		t.Errorf("got %s, %q", edits, warning)
	}
	if originalIn(cfg, "absent") != nil {
		t.Error("found a tool that the server lacks")
	}
}
