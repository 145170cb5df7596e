package upstream

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// cached runs a pool until the catalog of its first server is in the cache.
func (r *rig) cached() {
	r.options.CacheDir = filepath.Join(r.TempDir(), "catalogs")
	r.ready()
	r.pool.Close()
}

func TestCachedCatalogIsListedAtOnceThenCorrected(t *testing.T) {
	each(t, []peer{legacyStdio, modernHTTP}, func(r *rig, p peer) {
		s := fixture.New(p.revision)
		s.Instructions = "Remember me."
		r.attach("s", s, p.transport)
		r.cached()
		slowStart(s, time.Second).SetList(wire.ToolsList).Tool("new", fixture.Echo)
		in := r.start()
		equal(r, "from the cache", tools(in), "echo")
		equal(r, "the rest", fmt.Sprint(in.Catalog().Instructions.Text(), in.Catalog().Revision, in.Catalog().OverHTTP),
			fmt.Sprint("Remember me.", p.revision, p == modernHTTP))
		sleep(time.Second)
		equal(r, "corrected", tools(in), "new")
		r.pool.Close()
		equal(r, "at the next start", tools(r.start()), "new")
	})
}

func TestLazyServerStartsAtItsFirstCall(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", legacyStdio, "lazy: true")
		r.cached()
		in := r.start()
		sleep(time.Hour)
		equal(r, "tools", tools(in), "echo")
		equal(r, "starts before a call", len(s.Sessions()), 1)
		r.echoes(in, "echo")
		equal(r, "starts after it", len(s.Sessions()), 2)
	})
}

func TestCachedToolsAreWithdrawnIfTheStartFailsUnlessLazy(t *testing.T) {
	for lazy, want := range map[bool]string{false: "", true: "echo"} {
		bubble(t, func(r *rig) {
			s := r.add("s", legacyStdio, fmt.Sprint("lazy: ", lazy))
			r.cached()
			s.Handle(wire.Initialize, crash)
			in := r.start()
			r.fails(in.Await(r.Context()), "status 3")
			equal(r, "tools", tools(in), want)
		})
	}
}

func TestACacheThatCannotBeWrittenCostsOnlyAWarning(t *testing.T) {
	bubble(t, func(r *rig) {
		r.add("s", legacyStdio)
		r.options.CacheDir = filepath.Join(r.TempDir(), "file")
		r.must(os.WriteFile(r.options.CacheDir, nil, 0o600))
		r.echoes(r.ready(), "echo")
		equal(r, "warnings", r.logged("could not be cached"), 1)
	})
}

func settingsOf(server *config.Server) *settings {
	s := new(settings)
	s.entry.Store(server)
	return s
}

func TestTheCacheTakesOnlyItsUndamagedFile(t *testing.T) {
	r, dir := &rig{T: t}, t.TempDir()
	cacheOf := func(command, capabilities string) *catalogCache {
		return &catalogCache{
			settings: settingsOf(&config.Server{Name: "s", Command: command}), dir: dir,
			capabilities: func() wire.Value { return wire.Value(capabilities) },
		}
	}
	cache, other := cacheOf("a", "{}"), cacheOf("b", "{}")
	r.must(cache.save(loginCatalog("s")))
	equal(t, "as it was saved", sameCatalog(cache.load(), loginCatalog("s")), true)
	equal(t, "for other capabilities", cacheOf("a", `{"roots":{}}`).load(), nil)
	saved, err := os.ReadFile(cache.path())
	r.must(err)
	r.must(os.WriteFile(other.path(), saved, 0o600))
	equal(t, "under another server's name", other.load(), nil)
	for _, damaged := range [][]byte{saved[:len(saved)/2], bytes.Replace(saved, []byte("login"), []byte("logon"), 1)} {
		r.must(os.WriteFile(cache.path(), damaged, 0o600))
		equal(t, "damaged", cache.load(), nil)
	}
}

func TestASavedListIsOfferedAndCannotBeCalled(t *testing.T) {
	for content, want := range map[string]string{
		`[{"name":"a"}]`:                             "saved list",
		`{"tools":[{"name":"a"}]}`:                   "saved list",
		`{"id":1,"result":{"tools":[{"name":"a"}]}}`: "saved list",
		`{"other":[]}`:                               `has no "tools" array`,
		`{"tools":`:                                  "tools.json",
	} {
		bubble(t, func(r *rig) {
			path := filepath.Join(r.TempDir(), "tools.json")
			r.must(os.WriteFile(path, []byte(content), 0o600))
			r.entry("s", fmt.Sprintf("catalog: %q", path))
			in := r.start()
			r.fails(r.call(in, "a").err, want)
			equal(r, "offered", tools(in) == "a", want == "saved list")
			equal(r, "inert", r.pool.Health()[0].Inert, true)
		})
	}
}
