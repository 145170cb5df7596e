package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
	"github.com/maitre-mcp/maitre/internal/menu/tokens"
)

// The list is counted as a client would pay for it, and a search by its text, which is what a model reads.
// It runs on the binary because counting tokens is too slow under the race detector.
func TestSearchCostsUnderOnePercentOfThousandsOfTools(t *testing.T) {
	r := newRig(t)
	r.set("max_name_length: 64")
	r.set("profiles: {list: {}, search: {mode: search}, code: {mode: code}}")
	folder := testenv.Shared(t, "data", "retrieval")
	var groups []string // one for each of the servers that the catalogs came from
	for _, set := range []string{"livemcp", "mcp-zero"} {
		path := filepath.Join(folder, set, "catalog.json")
		r.server(set, fmt.Sprintf("catalog: %q", path), `prefix: ""`)
		catalog, err := os.ReadFile(path)
		check(t, err)
		for _, name := range field(rpc.JSON(catalog).Get("tools"), "name") {
			if server, _, cut := strings.Cut(name, "__"); cut {
				groups = append(groups, fmt.Sprintf("%q: {tools: [%q]}", server, server+"__*"))
			}
		}
	}
	slices.Sort(groups)
	r.set("groups: {" + strings.Join(slices.Compact(groups), ", ") + "}")
	connect := func(path string) *rawclient.Client {
		c := rawclient.HTTP(r.url(path), rawclient.Options{Revision: legacy})
		t.Cleanup(c.Close)
		succeeds(t, c.Open())
		return c
	}
	cost := func(c *rawclient.Client) (total int) {
		for _, tool := range listTools(t, c).Items() {
			total += tokens.Tool([]byte(tool))
		}
		return total
	}
	all := connect("/mcp/list")
	equal(t, "tools", len(listTools(t, all).Items()), 3323)
	full := cost(all)
	cases, err := os.ReadFile(filepath.Join(folder, "livemcp", "dev.jsonl"))
	check(t, err)
	for _, mode := range []string{"search", "code"} {
		c := connect("/mcp/" + mode)
		var searches []int
		for line := range strings.Lines(string(cases)) {
			searches = append(searches, tokens.Count(c.CallTool("search_tools", rpc.F(`{"query":%s}`, rpc.JSON(line).Get("query"))).Text()))
		}
		list, sum, over := cost(c), 0, 0
		for _, search := range searches {
			if sum += search; 100*(list+search) >= full {
				over++
			}
		}
		mean := sum / len(searches)
		t.Logf("%s mode: all %d tokens; list %d; a search %d on average, %d at most; %d of %d pass 1%%", mode, full, list, mean, slices.Max(searches), over, len(searches))
		if mean < 100 || 100*(list+mean) >= full {
			t.Errorf("%s mode: the list and an average search cost %d of %d tokens", mode, list+mean, full)
		}
	}
}
