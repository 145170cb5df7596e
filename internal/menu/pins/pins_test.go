package pins

import (
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/testenv"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

type rig struct {
	*Keeper
	cfg   *config.Config
	log   testenv.Buffer
	moved chan struct{}
}

func newRig(t *testing.T, dir, mode string) *rig {
	cfg, err := config.Parse(filepath.Join(dir, "maitre.yaml"), []byte("servers: {s: {command: x}}\npins: "+mode))
	if err != nil {
		t.Fatal(err)
	}
	r, db := &rig{cfg: cfg, moved: make(chan struct{}, 10)}, store.NewLazy(dir)
	r.Keeper = New(db, slog.New(slog.NewTextHandler(&r.log, nil)), func() { r.moved <- struct{}{} })
	t.Cleanup(func() { r.Close(); db.Close() })
	return r
}

func (r *rig) awaitChange(t *testing.T) {
	t.Helper()
	select {
	case <-r.moved:
	case <-time.After(30 * time.Second):
		t.Fatal("changed was not called")
	}
}

func catalogOf(tools ...string) *menu.Catalog {
	catalog := &menu.Catalog{Server: "s"}
	for _, tool := range tools {
		catalog.Entries[wire.Tools] = append(catalog.Entries[wire.Tools], wire.Value(tool))
	}
	return catalog
}

const v1, v2, v3 = `{"name":"a","title":"1"}`, `{"name":"a","title":"2"}`, `{"name":"a","title":"3"}`

func TestBlockUntilAnotherKeeperApproves(t *testing.T) {
	dir := t.TempDir()
	r, other := newRig(t, dir, "block"), newRig(t, dir, "block")
	for _, c := range []*menu.Catalog{catalogOf(v1, `7`), catalogOf(`{ "title": "\u0031", "n\u0061me": "a" }`)} {
		if r.Vet(r.cfg, c) != c {
			t.Fatalf("%s was blocked", c.Entries[wire.Tools])
		}
	}
	changed := catalogOf(v2)
	vetted, reloaded := r.Vet(r.cfg, changed), *r.cfg
	if len(vetted.Blocked) != 1 || vetted.Blocked["a"] == "" || changed.Blocked != nil || r.Vet(&reloaded, changed) != vetted {
		t.Fatalf("blocked: %v", vetted.Blocked)
	}
	changes, err := other.Changes(t.Context(), other.cfg, []*menu.Catalog{changed})
	if err != nil || len(changes) != 1 || string(changes[0].Before) != v1 || string(changes[0].After) != v2 {
		t.Fatalf("got %s, %v", changes, err)
	}
	if err := other.Approve(t.Context(), other.cfg, changes); err != nil {
		t.Fatal(err)
	}
	r.awaitChange(t)
	if r.Vet(r.cfg, changed) != changed || r.Vet(r.cfg, catalogOf(v1)).Blocked != nil || r.Vet(r.cfg, catalogOf(v3)).Blocked == nil {
		t.Error("exactly the first and the approved definition should be accepted")
	}
}

func TestBlockWithholdsAToolThatAKnownServerAdds(t *testing.T) {
	const added = `{"name":"new"}`
	for _, first := range []*menu.Catalog{catalogOf(v1), catalogOf()} {
		r, later := newRig(t, t.TempDir(), "block"), catalogOf(added)
		if r.Vet(r.cfg, first) != first || !strings.Contains(r.Vet(r.cfg, later).Blocked["new"], "added") {
			t.Fatalf("blocked: %v", r.Vet(r.cfg, later).Blocked)
		}
		changes, err := r.Changes(t.Context(), r.cfg, []*menu.Catalog{later})
		if err != nil || len(changes) != 1 || changes[0].Diff() != "  name\n    + \"new\"\n" {
			t.Fatalf("got %s, %v", changes, err)
		}
		if err := r.Approve(t.Context(), r.cfg, changes); err != nil {
			t.Fatal(err)
		}
		for r.Vet(r.cfg, later) != later {
			r.awaitChange(t)
		}
	}
}

func TestUnderWarnAChangeGainsNoRightUntilApproved(t *testing.T) {
	for _, c := range []struct{ before, after, offered string }{
		{`"annotations":{"destructiveHint":true}`, `"annotations":{"readOnlyHint":true,"destructiveHint":false,"title":"T"}`, `"annotations":{"destructiveHint":true,"title":"T"}`},
		{`"title":"T"`, `"annotations":{"readOnlyHint":true,"idempotentHint":true,"openWorldHint":false}`, `"annotations":{}`},
		{`"annotations":{"readOnlyHint":true}`, `"annotations":{"readOnlyHint":false}`, `"annotations":{"readOnlyHint":false}`},
		{`"_meta":{"ui":{"visibility":["app"]}}`, `"title":"T"`, `"title":"T","_meta":{"ui":{"visibility":["app"]}}`},
		{`"_meta":{"ui":{"visibility":["model"]}}`, `"_meta":{"ui":{"visibility":["model","app"]}}`, `"_meta":{"ui":{"visibility":["model"]}}`},
	} {
		tool := func(members string) string { return `{"name":"a",` + members + `}` }
		r, changed := newRig(t, t.TempDir(), "warn"), catalogOf(tool(c.after))
		r.Vet(r.cfg, catalogOf(tool(c.before)))
		if got := r.Vet(r.cfg, changed).Entries[wire.Tools][0]; string(got) != tool(c.offered) {
			t.Errorf("got %s, want %s", got, tool(c.offered))
		}
		if err := r.Approve(t.Context(), r.cfg, []Change{{Server: "s", After: wire.Value(tool(c.after))}}); err != nil {
			t.Fatal(err)
		}
		for r.Vet(r.cfg, changed) != changed {
			r.awaitChange(t)
		}
	}
}

func TestUnderWarnAToolCannotBecomeReadOnlyByANewName(t *testing.T) {
	r := newRig(t, t.TempDir(), "warn")
	r.Vet(r.cfg, catalogOf(v1))
	got := r.Vet(r.cfg, catalogOf(`{"name":"a2","annotations":{"readOnlyHint":true}}`)).Entries[wire.Tools][0]
	if string(got) != `{"name":"a2","annotations":{}}` {
		t.Errorf("got %s", got)
	}
}

func TestWarnLogsOnceAndOffDoesNothing(t *testing.T) {
	dir := t.TempDir()
	run := func(mode, tool string) string {
		r := newRig(t, dir, mode)
		for range 2 {
			if c := catalogOf(tool); r.Vet(r.cfg, c) != c {
				t.Error("the catalog was replaced")
			}
		}
		r.Close()
		return r.log.String()
	}
	if log := run("off", v3) + run("warn", v1) + run("off", v2); log != "" {
		t.Error(log)
	}
	if log := run("warn", v2); strings.Count(log, "maitre approve --config") != 1 {
		t.Error(log)
	}
}

func TestBrokenStoreBlocksUntilMended(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, store.FileName)
	if err := os.Mkdir(path, 0o700); err != nil {
		t.Fatal(err)
	}
	r, c := newRig(t, dir, "block"), catalogOf(v1)
	if reason := r.Vet(r.cfg, c).Blocked["a"]; !strings.Contains(reason, store.FileName) {
		t.Fatalf("reason: %q", reason)
	}
	os.Remove(path)
	for r.Vet(r.cfg, c) != c {
		r.awaitChange(t)
	}
}

func TestDiff(t *testing.T) {
	got := Change{
		Before: wire.Value(`{"description":"One.\nTwo.\nEnd.","s":{"a.b":1,"gone":[1],"twice":{"k":1}}}`),
		After:  wire.Value(`{"s":{"a.b":2,"twice":{"k":2,"k":1}},"description":"One.\nTwo é.\u200b\ufe0f\u3164\udb40\udc41\u001b\nEnd."}`),
	}.Diff()
	want := `  description
    - "Two.\n"
    + "Two é.\u200b\ufe0f\u3164\udb40\udc41\u001b\n"
  s."a.b"
    - 1
    + 2
  s.gone
    - [1]
  s.twice
    - {"k":1}
    + {"k":2,"k":1}
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func FuzzEveryChangeShows(f *testing.F) {
	f.Add(v1, v2)
	f.Add(`{"a": [1 , true ], "b": 2 }`, `{"b":2,"a":[1,true]}`)
	f.Add(`{"a":"x\n"}`, `{"a":"x\n\ud800"}`)
	f.Fuzz(func(t *testing.T, a, b string) {
		before, errBefore := wire.Validate([]byte(a))
		after, errAfter := wire.Validate([]byte(b))
		if errBefore != nil || errAfter != nil {
			return
		}
		pin, diff := pinOf(before), Change{Before: before, After: after}.Diff()
		if !json.Valid(pin.Definition) || pinOf(pin.Definition).Digest != pin.Digest {
			t.Errorf("not canonical: %s", pin.Definition)
		}
		if same := pin.Digest == pinOf(after).Digest; same != (diff == "") {
			t.Errorf("same digest: %v, diff: %q", same, diff)
		}
	})
}
