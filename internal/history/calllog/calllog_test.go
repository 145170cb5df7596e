package calllog

import (
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

func TestSchemaCheck(t *testing.T) {
	for _, c := range []struct {
		schema, arguments string
		fits              bool
	}{
		{`{"required":["a"]}`, ``, false},
		{`{"properties":{"a":{"$ref":"#/$defs/n"}},"$defs":{"n":{"type":"integer"}}}`, `{"a":"x"}`, false},
		{`{"properties":{"a":{"$ref":"#"},"$ref":{"type":"integer"}}}`, `{"a":{"a":{"$ref":1}}}`, true},
		{`{"properties":{"a":{"$ref":"#"},"$ref":{"type":"integer"}}}`, `{"a":{"a":{"$ref":"x"}}}`, false},
		{`{"$ref":"#","required":["a"]}`, `{}`, false},
		{`{"anyOf":[{"$ref":"#"},{"$ref":"#"},{"$ref":"#"},{"$ref":"#"}]}`, `{}`, true},
		{`{"properties":{"a":{"$ref":"other.json"}},"required":["b"]}`, `{"a":1}`, false},
		{`{"$schema":"http://json-schema.org/draft-07/schema","properties":{"a":{"items":[{"type":"string"}]}}}`, `{"a":[1]}`, false},
		{`{"$schema":"https://json-schema.org/draft/2019-09/schema"}`, `{}`, true},
		{`{"properties":{"a":{"pattern":"(?=x)"}}}`, `{"a":"y"}`, true},
	} {
		schema := menu.NewChecker(wire.Value(c.schema))
		if got := schema.Check(wire.Value(c.arguments)) == nil; got != c.fits {
			t.Errorf("%s with %s: %t", c.schema, c.arguments, got)
		}
	}
}

func anEntry() Entry {
	return Entry{
		Config: &config.Config{Log: config.Log{Bodies: true, MaxBody: 1000, MaxAge: time.Hour, MaxSize: 1 << 30}},
		Time:   time.Now(), Session: 1, ClientInfo: wire.Value(`{"name":"c"}`),
		Tool:      &menu.Tool{Name: "t", Definition: wire.Value(`{"name":"t","inputSchema":{"type":"object","properties":{"a":{"type":"string"}}}}`)},
		Arguments: wire.Value(`{"a":"b"}`), Filled: wire.Value(`{"a":"b"}`), Result: wire.Value(`{"content":[{"type":"text","text":"b"}]}`),
	}
}

func TestAFullQueueWaitsAndDropsNothing(t *testing.T) {
	db := store.NewLazy("")
	defer db.Close()
	log, e := New(db, slog.New(slog.DiscardHandler)), anEntry()
	e.Meta = wire.String(strings.Repeat("x", maxQueuedBytes/10))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 100 {
				log.Add(e)
			}
		})
	}
	group.Wait()
	log.Close()
	s, _ := db.Get(t.Context())
	calls, err := s.Calls(t.Context(), store.CallFilter{})
	if err != nil || len(calls) != 400 || log.Dropped() != 0 {
		t.Fatalf("%d stored, %d dropped, %v", len(calls), log.Dropped(), err)
	}
	if v, err := s.ToolVersion(t.Context(), calls[0].Version); v.Definition != string(e.Tool.Definition) {
		t.Errorf("got %+v, %v", v, err)
	}
}

func TestEveryLostCallIsCounted(t *testing.T) {
	db := store.NewLazy("")
	db.Close()
	log, e := New(db, slog.New(slog.DiscardHandler)), anEntry()
	for range 3 * maxQueued {
		log.Add(e)
	}
	if log.Close(); log.Dropped() != 3*maxQueued {
		t.Errorf("got %d", log.Dropped())
	}
}

// BenchmarkAdd runs at the writer's pace, since the queue fills.
func BenchmarkAdd(b *testing.B) {
	db := store.NewLazy(b.TempDir())
	defer db.Close()
	log, e := New(db, slog.Default()), anEntry()
	defer log.Close()
	for b.Loop() {
		log.Add(e)
	}
}
