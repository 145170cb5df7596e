package search

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/testenv"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

// A rig is a service and a menu of one server, s.
type rig struct {
	*Service
	t       testing.TB
	cfg     *config.Config
	menu    *menu.Menu
	tools   []wire.Value
	dataDir string
	log     *testenv.Buffer
}

func newRig(t testing.TB, settings string, tools ...wire.Value) *rig {
	r := &rig{t: t, tools: tools, dataDir: t.TempDir(), log: &testenv.Buffer{}}
	r.configure(settings)
	r.start()
	return r
}

// configure takes YAML that goes on from inside the server's keys.
func (r *rig) configure(settings string) {
	r.t.Helper()
	var err error
	if r.cfg, err = config.Parse("maitre.yaml", []byte("servers:\n  s:\n    command: x\n    prefix: ''\n"+settings)); err != nil {
		r.t.Fatal(err)
	}
	catalog := &menu.Catalog{Server: "s", Revision: wire.LatestLegacy}
	catalog.Entries[wire.Tools] = r.tools
	r.menu = menu.Build([]*menu.Catalog{catalog}, r.cfg, menu.View{})
}

func (r *rig) start() {
	db := store.NewLazy(r.dataDir)
	s := New(Options{DataDir: r.dataDir, Store: db, Logger: slog.New(slog.NewTextHandler(r.log, nil))})
	r.t.Cleanup(func() { s.Close(); db.Close() })
	r.Service = s
}

func (r *rig) restart() {
	r.Close()
	r.start()
}

func (r *rig) hits(q Query) []Hit {
	r.t.Helper()
	hits, err := r.Search(r.t.Context(), r.cfg, r.menu, q)
	if err != nil {
		r.t.Fatal(err)
	}
	return hits
}

// find returns the names of the hits, with spaces between.
func (r *rig) find(q Query) string {
	r.t.Helper()
	var names []string
	for _, hit := range r.hits(q) {
		names = append(names, hit.Tool.Name)
	}
	return strings.Join(names, " ")
}

func (r *rig) wantFirst(query, want string) {
	r.t.Helper()
	if got := r.find(Query{Text: query, Limit: 1}); got != want {
		r.t.Errorf("%q finds %q, want %q", query, got, want)
	}
}

func (r *rig) score(query, tool string) float64 {
	hits := r.hits(Query{Text: query, Limit: 1000})
	if i := slices.IndexFunc(hits, func(hit Hit) bool { return hit.Tool.Name == tool }); i >= 0 {
		return hits[i].Score
	}
	return 0
}

func (r *rig) status() Status { return r.Status(r.cfg, r.menu, Learner{}) }

func (r *rig) await(state string) {
	r.t.Helper()
	eventually(r.t, "the state is "+state, func() bool { return r.status().State == state })
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func tool(name, description string, properties ...string) wire.Value {
	return wire.Value(fmt.Sprintf(`{"name":%s,"description":%s,"inputSchema":{"type":"object","properties":{%s}}}`,
		wire.String(name), wire.String(description), strings.Join(properties, ",")))
}

func office() []wire.Value {
	return []wire.Value{
		tool("get_forecast", "Gives the weather forecast for a city."),
		tool("send_email", "Sends a message to an address."),
		tool("send_text", "Sends a message to a phone."),
		tool("book_flight", "Reserves a seat on an airplane."),
	}
}

func localModel(t testing.TB) string {
	if testing.Short() {
		t.Skip("it needs the sentence model")
	}
	return fmt.Sprintf("search: {embeddings: local, model_dir: %q}\n", testenv.SentenceModel(t))
}

func sharedTools(t testing.TB, sets ...string) (tools []wire.Value) {
	for _, set := range sets {
		data, err := os.ReadFile(testenv.Shared(t, "data", "retrieval", set, "catalog.json"))
		if err != nil {
			t.Fatal(err)
		}
		catalog, err := wire.Validate(data)
		if err != nil {
			t.Fatal(err)
		}
		tools = append(tools, catalog.Get("tools").Items()...)
	}
	return tools
}

func sharedCases(t testing.TB, set string) []cases.Case {
	all, err := cases.Read(testenv.Shared(t, "data", "retrieval", set, "dev.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return all
}
