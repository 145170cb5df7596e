package search

import (
	"fmt"
	"testing"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// BenchmarkWords searches 3,323 tools for real queries, and scores every tool for the same.
func BenchmarkWords(b *testing.B) {
	r, all := newRig(b, "", sharedTools(b, "livemcp", "mcp-zero")...), sharedCases(b, "livemcp")
	scan := newScanner(r.ranker(r.menu).index())
	r.hits(Query{Text: "open the store"})
	var indexed float64
	for _, name := range []string{"index", "scan"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, c := range all {
					if name == "scan" {
						scan.search(clip(c.Query))
					} else if _, err := r.Search(b.Context(), r.cfg, r.menu, Query{Text: c.Query}); err != nil {
						b.Fatal(err)
					}
				}
			}
			each := b.Elapsed().Seconds() * 1e6 / float64(b.N*len(all))
			if b.ReportMetric(each, "µs/query"); name == "index" {
				indexed = each
			} else if indexed > 0 {
				b.ReportMetric(each/indexed, "×index")
			}
		})
	}
}

// BenchmarkIndexing draws evenly from the catalogs, so that both sizes have tools of the same kind.
func BenchmarkIndexing(b *testing.B) {
	catalog := sharedTools(b, "livemcp", "mcp-zero")
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			tools := make([]wire.Value, n)
			for i := range tools {
				model := catalog[i*len(catalog)/n]
				tools[i] = model.With("name", wire.String(fmt.Sprint(i, "_", model.Get("name").Text())))
			}
			m := newRig(b, "", tools...).menu
			b.ReportAllocs()
			for b.Loop() {
				newIndex(m.Tools, m.Groups)
			}
		})
	}
}

func BenchmarkMeaning(b *testing.B) {
	r, all := newRig(b, localModel(b), sharedTools(b, "livemcp")...), sharedCases(b, "livemcp")
	r.await(Ready)
	for b.Loop() {
		for _, c := range all {
			r.hits(Query{Text: c.Query})
		}
	}
	b.ReportMetric(b.Elapsed().Seconds()*1e3/float64(b.N*len(all)), "ms/query")
}

// These are for the tests of recall, which are in package search_test because their scorer imports this package.
var LocalModel, SharedCases = localModel, sharedCases

func SharedRig(t *testing.T, settings, set string) (*Service, *config.Config, *menu.Menu) {
	r := newRig(t, settings, sharedTools(t, set)...)
	return r.Service, r.cfg, r.menu
}
