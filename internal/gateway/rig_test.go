package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fakemodel"
	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/mcptest"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/internal/store"
)

// A rig gathers a config, then runs maitre on it. HTTP clients share one
// maitre; each stdio client has its own, with the same data folder.
type rig struct {
	t          *testing.T
	network    *fixture.Network
	dataDir    string
	servers    []string
	settings   []string
	defaultLog string    // the log's setting, unless the test gives one
	config     string    // written when maitre first starts
	maitre     *instance // the last one started for clients
	db         *store.Store
}

// inBubble runs a test under testing/synctest, where waiting takes no real time.
// A goroutine that maitre leaves behind fails it.
func inBubble(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Hour) }) // the clock stops with the test, so let the last timers fire
		r := makeRig(t)
		// Checking pins may sleep for SQLite's lock while others wait for a mutex, and then the clock never moves.
		r.set("pins: off")
		r.defaultLog = "log: {enabled: false}" // so that most tests open no database, which is slow under the race detector
		test(t, r)
	})
}

// runInBubble is inBubble for a subtest.
func runInBubble(t *testing.T, name string, test func(t *testing.T, r *rig)) {
	t.Run(name, func(t *testing.T) { inBubble(t, test) })
}

// newRig returns a rig on the real clock, for a test with a script, a model or pins.
// A wait for a child process, a socket or a mutex would stop a bubble's clock.
func newRig(t *testing.T) *rig {
	t.Parallel()
	return makeRig(t)
}

func makeRig(t *testing.T) *rig {
	// Slow machines must not make a first list come without its servers.
	r := &rig{t: t, dataDir: t.TempDir(), network: fixture.NewNetwork(t), settings: []string{"list_wait: 25s"}}
	check(t, os.WriteFile(filepath.Join(r.dataDir, store.FileName), emptyStore, 0o600))
	return r
}

// each runs a test once for each peer, in a bubble.
func each(t *testing.T, peers []peer, test func(t *testing.T, r *rig, p peer)) {
	t.Parallel()
	for _, p := range peers {
		runInBubble(t, p.String(), func(t *testing.T, r *rig) { test(t, r, p) })
	}
}

// eachInRealTime is each with newRig.
func eachInRealTime(t *testing.T, peers []peer, test func(t *testing.T, r *rig, p peer)) {
	t.Parallel()
	for _, p := range peers {
		t.Run(p.String(), func(t *testing.T) { test(t, newRig(t), p) })
	}
}

// eachPairing runs a test for the four pairings of eras, on stdio and on HTTP, each in a bubble.
func eachPairing(t *testing.T, test func(t *testing.T, r *rig, front, back peer)) {
	t.Parallel()
	for _, p := range mcptest.Pairings() {
		runInBubble(t, p.String(), func(t *testing.T, r *rig) { test(t, r, p.Front, p.Back) })
	}
}

// settle lets all else in a bubble come to rest, and moves its clock. What comes next
// then neither competes for SQLite's lock nor bears the same time as what went before.
func settle() { time.Sleep(time.Millisecond) }

// set adds a top-level line to the config.
func (r *rig) set(line string) { r.settings = append(r.settings, line) }

// keepLog turns on the call log, which is off in a bubble.
func (r *rig) keepLog() { r.set("log: {enabled: true}") }

func (r *rig) listWait(limit string) { r.settings[0] = "list_wait: " + limit }

// server adds a server's entry, as "key: value" in YAML's flow style.
func (r *rig) server(name string, keys ...string) {
	r.servers = append(r.servers, mcptest.ServerEntry(name, keys...))
}

// add puts a new fixture behind maitre.
func (r *rig) add(name string, p peer, keys ...string) *fixture.Server {
	return r.attach(name, fixture.New(p.Revision), p.Transport, keys...)
}

// attach is add for a fixture whose fields the test has set.
func (r *rig) attach(name string, s *fixture.Server, transport string, keys ...string) *fixture.Server {
	mcptest.Audit(r.t, "server "+name, s.Revision, &s.Transcript)
	var reach string
	switch transport {
	case overStdio:
		reach = mcptest.CommandKeys(r.network.Command(s)...)
	case overHTTP:
		reach = fmt.Sprintf("url: %q", r.network.URL(s))
	default:
		reach = fmt.Sprintf("url: %q", r.network.SSEURL(s))
	}
	r.server(name, append([]string{reach}, keys...)...)
	return s
}

// withModel makes a scripted model the config's only one. It needs newRig.
func (r *rig) withModel(script func(fakemodel.Request) fakemodel.Answer) *fakemodel.Server {
	m := fakemodel.Start(r.t, script)
	r.set(mcptest.ModelSetting(m))
	return m
}

func (r *rig) configPath() string {
	if r.config == "" {
		settings := r.settings
		if !slices.ContainsFunc(settings, func(line string) bool { return strings.HasPrefix(line, "log:") }) {
			settings = append(slices.Clone(settings), r.defaultLog)
		}
		r.config = mcptest.WriteConfig(r.t, settings, r.servers)
	}
	return r.config
}

// edit saves the running config with one text replaced.
func (r *rig) edit(old, replacement string) {
	r.t.Helper()
	mcptest.EditConfig(r.t, r.config, old, replacement)
}

// stderr returns what maitre has logged so far.
func (r *rig) stderr() string { return r.maitre.log.String() }

func (r *rig) awaitLog(text string, times int) {
	r.t.Helper()
	eventually(r.t, "the log says "+text, func() bool { return strings.Count(r.stderr(), text) >= times })
}

// url starts maitre on HTTP if need be, and returns the address of a path.
func (r *rig) url(path string) string {
	if r.maitre == nil {
		r.maitre = r.serveHTTP(withMCP)
	}
	return r.maitre.origin + path
}

// fetch sends one HTTP request. A Host among the headers replaces the URL's.
func (r *rig) fetch(method, url string, header http.Header, body rpc.JSON) (status int, text rpc.JSON) {
	r.t.Helper()
	return mcptest.Fetch(r.t, r.network.Client(), method, url, header, body)
}

// statusWith returns the status of an initialize that carries a token or key.
func (r *rig) statusWith(path, credential string) int {
	r.t.Helper()
	status, _ := r.fetch(http.MethodPost, r.url(path), bearer(credential), initialize)
	return status
}

// connect returns an open client that can answer every kind of question.
func (r *rig) connect(p peer) *rawclient.Client { return r.connectAs(p, person(p.Revision, "ann")) }

func (r *rig) connectAs(p peer, options rawclient.Options) *rawclient.Client {
	r.t.Helper()
	return r.open(r.dial(p, options))
}

// connectTo returns an open Streamable HTTP client of a path, such as a profile's.
func (r *rig) connectTo(path, revision string) *rawclient.Client {
	r.t.Helper()
	return r.open(r.dialAt(path, newPeer(revision, overHTTP), rawclient.Options{}))
}

func (r *rig) open(c *rawclient.Client) *rawclient.Client {
	r.t.Helper()
	succeeds(r.t, c.Open())
	return c
}

// dial returns a client that has sent nothing yet.
func (r *rig) dial(p peer, options rawclient.Options) *rawclient.Client {
	r.t.Helper()
	if p.Transport == overSSE {
		return r.dialAt("/sse", p, options)
	}
	return r.dialAt("/mcp", p, options)
}

func (r *rig) dialAt(path string, p peer, options rawclient.Options) (c *rawclient.Client) {
	r.t.Helper()
	options.Revision, options.Transport = p.Revision, r.network.Transport
	switch p.Transport {
	case overStdio:
		in, stdin := io.Pipe()
		stdout, out := io.Pipe()
		r.maitre = r.serveStdio(in, out)
		c = rawclient.Stdio(stdin, stdout, options)
	case overHTTP:
		c = rawclient.HTTP(r.url(path), options)
	default:
		var err error
		c, err = rawclient.SSE(r.url(path), options)
		check(r.t, err)
	}
	r.t.Cleanup(c.Close)
	mcptest.Audit(r.t, "client "+p.String(), p.Revision, &c.Transcript)
	return c
}

// approver starts a second maitre that serves only the console, as `maitre console` does.
func (r *rig) approver() mcptest.Approver {
	console := r.serveHTTP(withConsole)
	a := mcptest.Approver{T: r.t, Client: r.network.Client(), Origin: console.origin, Token: console.token}
	a.Waiting(0) // so the store is open
	return a
}

// withConsole has the rig's maitre serve its console too, and returns its origin.
func (r *rig) withConsole() string {
	r.maitre = r.serveHTTP(withMCP | withConsole)
	return r.maitre.origin
}
