package chat

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/gateway/profiles"
	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/store"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// envWithModel is a maitre with no servers, whose model always says "Hello".
func envWithModel(t *testing.T, settings string) Env {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"choices":[{"message":{"role":"assistant","content":"Hello"},"finish_reason":"stop"}]}`)
	}))
	t.Cleanup(model.Close)
	cfg, err := config.Parse("maitre.yaml", fmt.Appendf(nil, "models: {m: {url: %q}}\n%s", model.URL, settings))
	if err != nil {
		t.Fatal(err)
	}
	g := gateway.New(cfg, gateway.Options{Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(g.Close)
	current := func() *config.Config { return cfg }
	return Env{Profiles: &profiles.Set{Config: current, Gateway: g}, Models: &llm.Clients{Config: current}}
}

func TestARoomIsStoredAndOpensOnlyForItsUser(t *testing.T) {
	db := store.NewLazy(t.TempDir())
	defer db.Close()
	rooms, ada := &Rooms{Env: envWithModel(t, ""), Store: db}, &auth.Identity{ID: "ada"}
	id := rooms.New(ada, "")
	room, err := rooms.Get(t.Context(), ada, id)
	if err == nil {
		err = room.Post(Post{Text: "Hi"}, func(func()) func() { return func() {} })
	}
	if err != nil {
		t.Fatal(err)
	}
	rooms.Close()

	rooms = &Rooms{Env: rooms.Env, Store: db}
	defer rooms.Close()
	if _, err := rooms.Get(t.Context(), &auth.Identity{ID: "bob"}, id); !errors.Is(err, store.ErrNoSuchChat) {
		t.Errorf("another user got %v", err)
	}
	if room, err := rooms.Get(t.Context(), ada, id); err != nil || room.chat.Transcript().Entries[0].Typed != "Hi" {
		t.Fatalf("the stored conversation did not open whole: %v", err)
	}
	if err := rooms.Delete(t.Context(), ada, id); err != nil {
		t.Fatal(err)
	}
	if list, err := rooms.List(t.Context(), ada); len(list) > 0 || err != nil {
		t.Errorf("after its deletion: %v, %v", list, err)
	}
}

func TestEachServerHasItsOwnSamplingBudget(t *testing.T) {
	sampler := &Sampler{Models: envWithModel(t, "log: {enabled: false}\nlimits: {sampling_requests: 1}").Models}
	params := wire.Value(`{"maxTokens":9,"messages":[{"role":"user","content":{"type":"text","text":"Hi"}}]}`)
	for i, server := range []string{"a", "b", "a"} {
		result, err := sampler.Sample(t.Context(), upstream.Sample{Server: server, Model: "m", Params: params})
		if _, refused := errors.AsType[BudgetError](err); refused != (i == 2) || !refused && !result.Get("content", "text").Is("Hello") {
			t.Errorf("request %d: %s, %v", i, result, err)
		}
	}
}
