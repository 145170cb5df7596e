package upstream

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/base/process"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/identity/oauth"
	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/tools/declared"
)

// postTimeout bounds the delivery of a message that needs no reply.
const postTimeout = 30 * time.Second

// A conn is one connection to a server: a process, or an HTTP session. It is
// never revived; the Instance makes another.
type conn struct {
	in   *Instance
	link transport.Link
	http *transport.HTTPLink // set for Streamable HTTP
	pid  int                 // set for stdio

	account *oauth.Account // nil if the server takes no login
	login   string         // the one that it was made under
	tokens  sentTokens     // of that login

	ctx     context.Context // ends with the connection
	end     context.CancelCauseFunc
	retired chan struct{} // closed when no new call should use it
	retire  func()
	linked  chan struct{} // closed once link is set, since a server may speak first
	noisy   atomic.Bool

	roots *rootsGate // nil unless the config has roots
	hello hello      // set by the handshake, before any call

	mu        sync.Mutex // covers all below; never held while calling out
	revision  wire.Revision
	lastID    int32
	open      map[int32]*exchange
	abandoned map[Channel]time.Time         // clients whose cancelled calls may still be running
	asked     map[string]context.CancelFunc // the server's open questions, by id
	claims    map[claimKey]claim

	feed  feed
	alarm alarm
}

// A Dialer takes the place of the operating system's processes and sockets.
type Dialer interface {
	http.RoundTripper
	// DialStdio starts a stdio server, and returns the link to it and its process id.
	DialStdio(spec process.Spec, limit int64, r transport.Receiver) (transport.Link, int, error)
}

func startProcess(spec process.Spec, limit int64, r transport.Receiver) (transport.Link, int, error) {
	child, err := process.Start(spec)
	if err != nil {
		return nil, 0, err
	}
	return transport.NewStdioLink(child, limit, r), child.Pid(), nil
}

// dial starts the process or prepares the HTTP link. It sends nothing.
func (in *Instance) dial(ctx context.Context, oldSSE bool) (*conn, error) {
	c := &conn{
		in: in, retired: make(chan struct{}), linked: make(chan struct{}),
		open: map[int32]*exchange{}, abandoned: map[Channel]time.Time{},
		asked: map[string]context.CancelFunc{}, claims: map[claimKey]claim{},
	}
	c.ctx, c.end = context.WithCancelCause(context.Background())
	c.retire = sync.OnceFunc(func() { close(c.retired) })
	defer close(c.linked)

	in.mu.Lock()
	in.fresh = 0
	in.mu.Unlock()
	server, limit := in.server(), in.maxMessageSize
	options := transport.HTTPOptions{URL: server.URL, Header: in.fixedHeaders(), Limit: limit}
	dialStdio := startProcess
	if in.dialer != nil {
		dialStdio, options.Client = in.dialer.DialStdio, &http.Client{Transport: in.dialer}
	}
	if c.account = in.account(); c.account != nil {
		c.tokens.Credentials = c.account
		options.Credentials, c.login = &c.tokens, c.account.Login(ctx)
	}
	if server.Roots != nil {
		c.roots = newRootsGate()
	}
	switch {
	case server.Declared != nil:
		c.link = declared.Dial(server, c)
	case server.URL == "":
		link, pid, err := dialStdio(process.Spec{
			Command: server.Command, Args: server.Args, Env: in.environment(), Dir: server.Cwd,
			InheritEnv: server.InheritEnv, Stderr: in.keepOutput,
		}, limit, c)
		if err != nil {
			return nil, err
		}
		c.pid, c.link = pid, link
	case oldSSE || server.Transport == config.TransportSSE:
		link, err := transport.DialSSE(ctx, options, c)
		if err != nil {
			c.end(err)
			return nil, err
		}
		c.link = link
	default:
		c.http = transport.NewHTTPLink(options, c)
		c.link = c.http
	}
	return c, nil
}

// LineageVariable tells a server which configs the maitres above it run, so
// that a maitre which finds its own among them can refuse to start.
const LineageVariable = "MAITRE_PARENT_CONFIG"

func (in *Instance) environment() map[string]string {
	env := map[string]string{LineageVariable: in.lineage}
	maps.Copy(env, in.server().Env)
	return env
}

func (c *conn) speaks() wire.Revision {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.revision
}

// fail ends the connection's open calls with cause.
func (c *conn) fail(cause error) {
	c.end(cause)
	c.retire()
	c.alarm.stop()
	for _, x := range c.openExchanges() {
		x.finish(nil, context.Cause(c.ctx))
	}
}

func (c *conn) openExchanges() []*exchange {
	c.mu.Lock()
	defer c.mu.Unlock()
	open := make([]*exchange, 0, len(c.open))
	for _, x := range c.open {
		open = append(open, x)
	}
	return open
}

var errStopped = errors.New("it was stopped")

func (c *conn) close() {
	c.fail(errStopped)
	c.link.Close()
}

// closeWhenIdle lets open calls end by themselves, unless ctx ends first.
func (c *conn) closeWhenIdle(ctx context.Context) {
	defer c.close()
	for c.busy() && pause(ctx, 20*time.Millisecond) {
		continue
	}
}

func (c *conn) busy() bool {
	for _, x := range c.openExchanges() {
		if x.request.Client != nil {
			return true
		}
	}
	return false
}

// pause waits, and reports whether ctx lasted.
func pause(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// deliver sends a message that needs no reply, and waits until it has gone.
func (c *conn) deliver(m *wire.Message) error {
	<-c.linked
	if c.link == nil {
		return context.Cause(c.ctx)
	}
	ctx, cancel := context.WithTimeout(c.ctx, postTimeout)
	defer cancel()
	return c.link.Send(ctx, m, http.Header(nil))
}

// post is deliver for callers that must not wait, and cannot mend a failure.
func (c *conn) post(m *wire.Message) {
	if c.in.server().URL == "" {
		_ = c.deliver(m) // a pipe only queues it, and keeps the order
		return
	}
	go func() { _ = c.deliver(m) }()
}
