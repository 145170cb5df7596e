package upstream

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/mcptest"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	legacy = rpc.Nov2025
	modern = rpc.Modern
)

// A peer is a revision on a transport.
type peer struct{ revision, transport string }

var (
	legacyStdio = peer{legacy, "stdio"}
	legacyHTTP  = peer{legacy, "http"}
	legacySSE   = peer{legacy, "sse"}
	modernStdio = peer{modern, "stdio"}
	modernHTTP  = peer{modern, "http"}

	everyPeer = []peer{legacyStdio, legacyHTTP, legacySSE, modernStdio, modernHTTP}
)

// A rig gathers a config, and runs a Pool on it with its servers in memory.
type rig struct {
	*testing.T
	network  *fixture.Network
	options  Options
	settings string              // top-level lines of the config
	names    []string            // of the servers
	entries  map[string][]string // each as "key: value"
	audit    bool                // check what servers receive against their revision's schema
	pool     *Pool

	log               recorder[string]
	changes, repeated atomic.Int32
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, network: fixture.NewNetwork(t), entries: map[string][]string{}}
	r.options = Options{
		Dialer: r.network, Logger: slog.New(slog.NewTextHandler(r, nil)),
		Changed: func(*Instance) { r.changes.Add(1) }, Repeated: func(*Instance, wire.List) { r.repeated.Add(1) },
	}
	return r
}

// bubble runs a test on synctest's clock, so every duration that it asserts is exact.
func bubble(t *testing.T, test func(r *rig)) {
	synctest.Test(t, func(t *testing.T) { test(newRig(t)) })
}

func each(t *testing.T, peers []peer, test func(r *rig, p peer)) {
	for _, p := range peers {
		t.Run(p.revision+"_"+p.transport, func(t *testing.T) { bubble(t, func(r *rig) { test(r, p) }) })
	}
}

func (r *rig) Write(line []byte) (int, error) {
	r.log.add(string(line))
	return len(line), nil
}

// logged counts the lines of the log that hold the text.
func (r *rig) logged(text string) int {
	return len(slices.DeleteFunc(r.log.all(), func(line string) bool { return !strings.Contains(line, text) }))
}

func (r *rig) entry(name string, keys ...string) {
	if !slices.Contains(r.names, name) {
		r.names = append(r.names, name)
	}
	r.entries[name] = append(r.entries[name], keys...)
}

func (r *rig) add(name string, p peer, keys ...string) *fixture.Server {
	return r.attach(name, fixture.New(p.revision), p.transport, keys...)
}

// attach is add for a fixture whose fields the test has set.
func (r *rig) attach(name string, s *fixture.Server, transport string, keys ...string) *fixture.Server {
	if r.audit {
		mcptest.Audit(r.T, "server "+name, s.Revision, &s.Transcript)
	}
	switch transport {
	case "stdio":
		r.entry(name, "command: "+r.network.Command(s)[0])
	case "http":
		r.entry(name, fmt.Sprintf("url: %q", r.network.URL(s)))
	default:
		r.entry(name, fmt.Sprintf("url: %q", r.network.SSEURL(s)))
	}
	r.entry(name, keys...)
	return s
}

func (r *rig) config() *config.Config {
	r.Helper()
	text := r.settings + "\nservers:\n"
	for _, name := range r.names {
		text += fmt.Sprintf("  %s: {%s}\n", name, strings.Join(r.entries[name], ", "))
	}
	cfg, err := config.Parse("maitre.yaml", []byte(text))
	r.must(err)
	return cfg
}

// start makes a pool, and returns its first instance without waiting for it.
func (r *rig) start() *Instance {
	r.Helper()
	r.pool = NewPool(r.config(), r.options)
	r.Cleanup(r.pool.Close)
	r.pool.Start()
	return r.pool.Instances()[0]
}

// ready is start, once the first server can take calls and all else has settled.
func (r *rig) ready() *Instance {
	r.Helper()
	in := r.start()
	r.must(in.Await(r.Context()))
	synctest.Wait()
	return in
}

// startFor is start for a pool that has one client.
func (r *rig) startFor(c *client) *Instance {
	r.options.Mode = OneClient
	in := r.start()
	r.pool.SetClient(c, c.peer)
	return in
}

func (r *rig) reload() *Instance {
	r.pool.Apply(r.config())
	return r.pool.Instances()[0]
}

func (r *rig) instance(name string) *Instance {
	instances := r.pool.Instances()
	return instances[slices.IndexFunc(instances, func(in *Instance) bool { return in.Name() == name })]
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) fails(err error, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			r.Errorf("want an error with %q, got %v", part, err)
		}
	}
}

func (r *rig) echoes(in *Instance, tool string) {
	r.Helper()
	got := newClient(legacy, "ann").call(r.Context(), in, tool, `{"n":1}`)
	r.must(got.err)
	equal(r, "the echo of "+in.Name(), got.text, `{"n":1}`)
}

// call makes a call for a client of no importance.
func (r *rig) call(in *Instance, tool string) outcome {
	return newClient(legacy, "ann").call(r.Context(), in, tool, "{}")
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// sleep lets time pass, and all that was due by then happen.
func sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func listed(in *Instance, list wire.List) string {
	var names []string
	if catalog := in.Catalog(); catalog != nil {
		for _, entry := range catalog.Entries[list] {
			names = append(names, entry.Get("name").Text())
		}
	}
	return strings.Join(names, " ")
}

func tools(in *Instance) string { return listed(in, wire.Tools) }

// A recorder is a list that several goroutines add to.
type recorder[T any] struct {
	mu    sync.Mutex
	items []T
}

func (r *recorder[T]) add(item T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.items = append(r.items, item)
}

func (r *recorder[T]) all() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.items)
}

func (r *recorder[T]) String() string { return fmt.Sprint(r.all()) }

// A client is a Channel that signs its answers.
type client struct {
	name   string
	peer   bridge.Peer
	think  time.Duration                      // before each answer
	answer func(Question) (wire.Value, error) // nil for the usual one
	heard  recorder[string]                   // each notification's method and params
	asked  recorder[string]                   // each question's method, and "withdrawn"
}

func newClient(revision, name string) *client {
	return &client{name: name, peer: bridge.Peer{
		Revision: wire.Revision(revision), Info: wire.EmptyObject.With("name", wire.String(name)),
		Capabilities: wire.Value(`{"sampling":{},"roots":{},"elicitation":{"form":{},"url":{}}}`),
	}}
}

func (c *client) Notify(_, method string, params wire.Value) {
	c.heard.add(method + " " + string(params))
}

func (c *client) Ask(ctx context.Context, q Question) (wire.Value, error) {
	c.asked.add(q.Method)
	if !pause(ctx, c.think) {
		c.asked.add("withdrawn")
		return nil, ctx.Err()
	}
	if c.answer != nil {
		return c.answer(q)
	}
	return wire.Value(answerOf(c.name, q.Method)), nil
}

func answerOf(name, method string) string {
	if method == wire.RootsList {
		return fmt.Sprintf(`{"roots":[{"uri":"file:///home/%s"}]}`, name)
	}
	return fmt.Sprintf(`{"action":"accept","content":{"name":%q}}`, name)
}

const nameForm rpc.JSON = `{"message":"Who are you?","requestedSchema":{"type":"object"}}`

var askName = fixture.Asks(wire.Elicit, nameForm)

// An outcome is how a call ended.
type outcome struct {
	result wire.Value
	text   string
	err    error
	took   time.Duration
}

func (c *client) request(method string, params rpc.JSON) *Request {
	return &Request{Method: method, Params: wire.Value(params).Object(), Peer: c.peer, Client: c, Channel: c}
}

func (c *client) toolCall(tool string, arguments rpc.JSON) *Request {
	return c.request(wire.ToolsCall, rpc.F(`{"name":%q,"arguments":%s}`, tool, arguments))
}

func (c *client) call(ctx context.Context, in *Instance, tool string, arguments rpc.JSON) outcome {
	return send(ctx, in, c.toolCall(tool, arguments))
}

// begin returns once the call has got as far as it can without time passing.
func (c *client) begin(ctx context.Context, in *Instance, tool string) <-chan outcome {
	done := make(chan outcome, 1)
	go func() { done <- c.call(ctx, in, tool, "{}") }()
	synctest.Wait()
	return done
}

func send(ctx context.Context, in *Instance, request *Request) outcome {
	began := time.Now()
	reply, err := in.Call(ctx, request)
	return outcome{reply.Result, rpc.JSON(reply.Result).Get("content", "0", "text").Text(), err, time.Since(began)}
}

// after delays a handler, unless its request ends first.
func after(d time.Duration, h fixture.Handler) fixture.Handler {
	return func(q *fixture.Request) {
		select {
		case <-time.After(d):
			h(q)
		case <-q.Done():
		}
	}
}

// slowStart delays a server's opening.
func slowStart(s *fixture.Server, d time.Duration) *fixture.Server {
	opening := wire.Initialize
	if s.Revision == modern {
		opening = wire.Discover
	}
	return s.Handle(opening, after(d, (*fixture.Request).Default))
}

func crash(q *fixture.Request) {
	q.Session.Stderr("panic: out of cheese")
	q.Session.Exit(3)
}

// gaps returns the times between events.
func gaps(times []time.Time) string {
	var between []time.Duration
	for i := 1; i < len(times); i++ {
		between = append(between, times[i].Sub(times[i-1]))
	}
	return fmt.Sprint(between)
}
