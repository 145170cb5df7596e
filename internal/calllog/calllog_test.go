package calllog

import (
	"log/slog"
	"math"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
	"github.com/maitre-mcp/maitre/internal/wire"
)

func TestRedaction(t *testing.T) {
	r := redactorOf([]string{`p"w/é&d x`, "abcdefgh", "efghijkl", "name-123"}).
		withHidden([]wire.Value{wire.Value(`{"a":[1,".",true,"text",4711]}`)})
	for body, want := range map[string]string{
		`{"a":"p\"w\/\u00E9\u0026d x!"}`:        `{"a":"[redacted]!"}`,
		`["{\"a\":\"p\\\"w/\\u00e9&d x\"}"]`:    `["{\"a\":\"[redacted]\"}"]`,
		`"?k=p%22w%2F%C3%A9%26d+x"`:             `"?k=[redacted]"`,
		`{"abcdefghijkl":1}`:                    `{"[redacted]":1}`,
		`"\name-123"`:                           `"\name-123"`,
		`[4711,47110,"id 4711.",1,"a.b",true]`:  `["[redacted]",47110,"id [redacted].",1,"a.b",true]`,
		`{"type":"text","text":"context text"}`: `{"type":"text","text":"context [redacted]"}`,
	} {
		if got, cut := r.body(wire.Value(body), false, 100); got != want || cut {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

func TestACutLeavesNoPartOfASecret(t *testing.T) {
	r := redactorOf([]string{"QZ\"😀éQZ", "987654321"})
	const body = `["a QZ\"😀éQZ b","QZ\"\ud83d\ude00\u00e9QZ","QZ\\\"\\ud83d\\ude00\\u00e9QZ",987654321]`
	for limit := 1; limit < len(body); limit++ {
		got, cut := r.body(wire.Value(body), false, limit)
		if brief := r.brief("a QZ\"😀éQZ 987654321", limit); !cut || len(got) > limit || strings.ContainsAny(got+brief, "Q9") {
			t.Errorf("at %d: %s and %s", limit, got, brief)
		}
	}
}

func FuzzBody(f *testing.F) {
	f.Add(`{"a":["sec\"ret",12345,"\ud83d\ude00"]}`, `sec"ret`, uint8(20))
	f.Fuzz(func(t *testing.T, text, secret string, limit uint8) {
		body, err := wire.Validate([]byte(text))
		if err != nil {
			return
		}
		r := redactorOf([]string{secret})
		if got, _ := r.body(body, false, int(limit)); len(got) > int(limit) || !utf8.ValidString(got) {
			t.Errorf("cut to %q", got)
		}
		whole, _ := r.body(body, false, math.MaxInt)
		if _, err := wire.Validate([]byte(whole)); err != nil {
			t.Errorf("%q: %v", whole, err)
		}
	})
}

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
