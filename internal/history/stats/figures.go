package stats

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/maitre-mcp/maitre/internal/store"
)

// Figures are the counts, latencies and sizes of a set of calls.
type Figures struct {
	Calls           int64   `json:"calls"`
	Errors          int64   `json:"errors"`
	ErrorRate       float64 `json:"error_rate"` // from 0 to 1
	P50             float64 `json:"p50_ms"`
	P95             float64 `json:"p95_ms"`
	P99             float64 `json:"p99_ms"`
	Slowest         float64 `json:"max_ms"`
	ResultBytes     int64   `json:"result_bytes"`
	MeanResultBytes int64   `json:"mean_result_bytes"`
	MaxResultBytes  int64   `json:"max_result_bytes"`
	BadArguments    int64   `json:"bad_arguments"`
	Retries         int64   `json:"retries"`
}

func figuresOf(t *store.Tally) Figures {
	percentile := func(p int64) float64 { return float64(t.Percentile(p)) / float64(time.Millisecond) }
	return Figures{
		Calls: t.Calls, Errors: t.Errors, ErrorRate: math.Round(share(t.Errors, t.Calls)*1e6) / 1e6,
		P50: percentile(50), P95: percentile(95), P99: percentile(99), Slowest: percentile(100),
		ResultBytes: t.ResultBytes, MeanResultBytes: t.ResultBytes / max(t.Calls, 1), MaxResultBytes: t.MaxResultBytes,
		BadArguments: t.BadArguments, Retries: t.Retries,
	}
}

func share(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// A Group is the calls of one tool, server or client.
type Group struct {
	Name   string `json:"name"`
	Server string `json:"server,omitempty"` // of a tool
	Figures
}

func named(name string) Group { return Group{Name: name} }

// groupsOf puts the most called first.
func groupsOf[K comparable](tallies store.Tallies[K], label func(K) Group) []Group {
	groups := make([]Group, 0, len(tallies))
	for key, tally := range tallies {
		group := label(key)
		group.Figures = figuresOf(tally)
		groups = append(groups, group)
	}
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Server, b.Server))
	})
	return groups
}
