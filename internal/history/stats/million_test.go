package stats_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/internal/history/stats"
	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	million   = 1_000_000
	batchSize = 1000
	toolCount = 500
)

// fill logs a million made-up calls, evenly over a period that ends now. Tools are
// drawn evenly too, which is the worst case for rollups. Each is reworded half-way.
func fill(b *testing.B, db *store.Store, period time.Duration) {
	random, start := rand.New(rand.NewPCG(1, 2)), time.Now().Add(-period)
	var versions []store.ToolVersion
	for i := range 2 * toolCount {
		definition := fmt.Sprintf(`{"name":"server%d-tool%d","description":"Wording %d."}`, i/2%20, i/2, i%2+1)
		versions = append(versions, store.ToolVersion{Version: fmt.Sprintf("%016x", i), Definition: definition, FirstSeen: start})
	}
	calls, unsent := make([]store.Call, batchSize), versions
	var last store.Call
	for n := range million {
		tool := random.IntN(toolCount)
		c := store.Call{
			Time: start.Add(period / million * time.Duration(n)), Duration: time.Duration(math.Exp(17 + random.NormFloat64() + float64(tool%7)/3)),
			Client: []string{"editor", "desktop", "agent"}[random.IntN(3)], Session: "s1", Profile: []string{"", "", "", "support"}[random.IntN(4)],
			Server: fmt.Sprint("server", tool%20), Original: fmt.Sprint("tool", tool), Version: versions[2*tool+2*n/million].Version,
			Arguments: fmt.Sprintf(`{"query":"item %d"}`, n), Result: `{"content":[{"type":"text","text":"Found 3 items."}]}`,
			ArgumentsSize: 24, ResultSize: 60 + random.Int64N(4000), After: last.Tool, AfterFailed: last.Failed,
		}
		c.Tool = c.Server + "-" + c.Original
		if c.BadArguments = tool%100 == 7 && random.IntN(4) == 0; c.BadArguments || random.IntN(30) == 0 {
			c.Failed, c.Error = true, "the item was not found"
		}
		if calls[n%batchSize], last = c, c; (n+1)%batchSize == 0 {
			if err := db.AddCalls(b.Context(), calls, unsent); err != nil {
				b.Fatal(err)
			}
			unsent = nil
		}
	}
}

// BenchmarkMillionCalls keeps its data folders under $MAITRE_BENCH_DIR, if that is set, and uses them again.
func BenchmarkMillionCalls(b *testing.B) {
	root := cmp.Or(os.Getenv("MAITRE_BENCH_DIR"), b.TempDir())
	for name, period := range map[string]time.Duration{"weeks": 28 * 24 * time.Hour, "days": 7 * 24 * time.Hour, "minutes": 10 * time.Minute} {
		b.Run(name, func(b *testing.B) {
			db := open(b, filepath.Join(root, name))
			if began := time.Now(); must(db.LastCallID(b.Context())) == 0 {
				fill(b, db, period)
				b.Logf("filled in %v", time.Since(began))
			}
			timeStats(b, db)
			timeCalls(b, db, period)
		})
	}
}

func timeStats(b *testing.B, db *store.Store) {
	for name, q := range map[string]stats.Query{
		"all": {}, "1h": {Since: time.Now().Add(-time.Hour)}, "24h": {Since: time.Now().Add(-24 * time.Hour)}, "tool": {Tool: "server7-tool7"},
	} {
		b.Run("stats/"+name, func(b *testing.B) {
			for b.Loop() {
				must(stats.Read(b.Context(), db, q, menuOf(nil)))
			}
		})
	}
}

func timeCalls(b *testing.B, db *store.Store, period time.Duration) {
	for name, f := range map[string]store.CallFilter{
		"all": {}, "tool": {Tool: "server7-tool7"}, "server": {Server: "server7"}, "client": {Client: "agent"}, "profile": {Profile: "support"},
		"status": {Status: "error"}, "since": {Since: time.Now().Add(-period / 2)}, "until": {Until: time.Now().Add(-period * 9 / 10)},
		"tool+status": {Tool: "server8-tool8", Status: "error"}, "absent-tool": {Tool: "absent"},
		"text": {Text: "not found"}, "absent-text": {Text: "absent"},
	} {
		f.Limit = 100
		b.Run("calls/"+name, func(b *testing.B) {
			for b.Loop() {
				must(db.Calls(b.Context(), f))
			}
		})
	}
}
