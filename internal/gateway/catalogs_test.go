package gateway_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// A catalog is a real server's saved answers, without their indentation.
type catalog struct {
	name, path string
	content    rpc.JSON
}

func realCatalogs(t *testing.T) (catalogs []catalog) {
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "data", "catalogs"), "*.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no catalogs: %v", err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		check(t, err)
		var compact bytes.Buffer
		check(t, json.Compact(&compact, text))
		catalogs = append(catalogs, catalog{strings.TrimSuffix(filepath.Base(path), ".json"), path, rpc.JSON(compact.String())})
	}
	return catalogs
}

// eachSource runs a test with catalogs served by a fixture, and read through `catalog:`.
func eachSource(t *testing.T, test func(t *testing.T, r *rig, add func(c catalog, keys ...string))) {
	t.Parallel()
	runInBubble(t, "fixture", func(t *testing.T, r *rig) {
		test(t, r, func(c catalog, keys ...string) {
			s := fixture.New(c.content.Get("initialize", "protocolVersion").Text())
			s.Capabilities, s.PageSize = c.content.Get("initialize", "capabilities"), 10
			r.attach(c.name, s.SetList("tools/list", c.content.Get("tools").Items()...), overStdio, keys...)
		})
	})
	runInBubble(t, "file", func(t *testing.T, r *rig) {
		test(t, r, func(c catalog, keys ...string) {
			r.server(c.name, append(keys, fmt.Sprintf("catalog: %q", c.path))...)
		})
	})
}

func TestRealCatalogsPassByteForByte(t *testing.T) {
	eachSource(t, func(t *testing.T, r *rig, add func(catalog, ...string)) {
		var want []rpc.JSON
		for _, c := range realCatalogs(t) {
			add(c, `prefix: ""`)
			want = append(want, c.content.Get("tools").Items()...)
		}
		got := listTools(t, r.connect(legacyStdio)).Items()
		equal(t, "tools", len(got), len(want))
		for i := range min(len(got), len(want)) {
			equal(t, "tool", got[i], want[i])
		}
	})
}

func TestRealCatalogsChangeOnlyInNamesAndCitations(t *testing.T) {
	eachSource(t, func(t *testing.T, r *rig, add func(catalog, ...string)) {
		var want []rpc.JSON
		for i, c := range realCatalogs(t) {
			add(c, fmt.Sprintf("prefix: zz%02d-", i))
			want = append(want, c.content.Get("tools").Items()...)
		}
		var prefixes []string
		for i := range r.servers {
			prefixes = append(prefixes, fmt.Sprintf("zz%02d-", i), "")
		}
		unprefix := strings.NewReplacer(prefixes...)
		tools := listTools(t, r.connect(legacyHTTP))
		equal(t, "tools", len(tools.Items()), len(want))
		cited := 0
		for i, tool := range tools.Items()[:min(len(want), len(tools.Items()))] {
			equal(t, "tool", rpc.JSON(unprefix.Replace(string(tool))), want[i])
			equal(t, "prefixed", strings.HasPrefix(tool.Get("name").Text(), "zz"), true)
			if tool.Get("description") != want[i].Get("description") {
				cited++
			}
		}
		if cited == 0 {
			t.Error("no description cites a tool by its new name")
		}
	})
}

func TestRealCatalogsAreValidInEveryRevision(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		total := 0
		for _, c := range realCatalogs(t) {
			r.server(c.name, fmt.Sprintf("catalog: %q", c.path))
			total += len(c.content.Get("tools").Items())
		}
		for _, revision := range rpc.Revisions {
			equal(t, "tools in "+revision, len(listTools(t, r.connect(newPeer(revision, overHTTP))).Items()), total)
		}
	})
}

func TestASavedListInUTF16OpensAndItsInvalidToolIsNamed(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		saved := "\xff\xfe"
		for _, c := range []byte(`{"tools":[{"name":"good"},{"name":"bad","inputSchema":{"type":"array"}}]}`) {
			saved += string([]byte{c, 0})
		}
		r.server("s", "catalog: "+string(rpc.Quote(testenv.WriteFile(t, "tools.json", saved))))
		equal(t, "tools", toolNames(t, r.connect(legacyStdio)), "s-good")
		r.awaitLog(`"bad" is not offered`, 1)
	})
}
