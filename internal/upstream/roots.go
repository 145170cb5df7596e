package upstream

import (
	"context"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// withRoots declares roots for a client that has none, where the config supplies them.
func (in *Instance) withRoots(capabilities wire.Value) wire.Value {
	if in.server().Roots == nil || capabilities.Get("roots").IsSet() {
		return capabilities
	}
	return capabilities.With("roots", wire.EmptyObject)
}

// vetAnswer holds a client's roots to those that the config allows. Where that leaves none,
// the config's stand in: a server that is given no roots falls back on folders of its own.
func (in *Instance) vetAnswer(method string, answer wire.Value, err error) (wire.Value, error) {
	allowed := in.server().Roots
	if method != wire.RootsList || allowed == nil && !errors.Is(err, errNobody) && !errors.Is(err, ErrNoChannel) {
		return answer, err
	}
	if roots := narrow(answer.Get("roots").Items(), allowed); err == nil && len(roots) > 0 {
		return answer.With("roots", wire.Array(roots...)), nil
	}
	roots := make([]wire.Value, len(allowed))
	for i, uri := range allowed {
		roots[i] = rootAt(uri)
	}
	return wire.EmptyObject.With("roots", wire.Array(roots...)), nil
}

const (
	// rootsAskWait is how long after its start a server may take to ask for roots. Some ask only during a call.
	rootsAskWait = 500 * time.Millisecond
	// rootsAnswerWait is how long a client may take to give its roots before the config's stand in.
	rootsAnswerWait = 3 * time.Second
	// No message says that a server has applied its roots, so it is pinged a few times while it does.
	rootsPings, rootsPingGap = 5, 20 * time.Millisecond
)

// A rootsGate keeps calls from a legacy server until it has taken the config's roots.
// Such a server asks for them after the handshake, and serves calls unconfined meanwhile.
type rootsGate struct {
	asked, answered, open   chan struct{}
	noteAsked, noteAnswered func()
}

func newRootsGate() *rootsGate {
	g := &rootsGate{asked: make(chan struct{}), answered: make(chan struct{}), open: make(chan struct{})}
	g.noteAsked, g.noteAnswered = sync.OnceFunc(func() { close(g.asked) }), sync.OnceFunc(func() { close(g.answered) })
	return g
}

// openRootsGate runs from the end of the connection's start until the gate is open.
func (c *conn) openRootsGate() {
	g := c.roots
	defer close(g.open)
	if c.hello.revision.Modern() {
		return // it asks within each call
	}
	select {
	case <-g.asked:
	case <-time.After(rootsAskWait):
		return
	case <-c.ctx.Done():
		return
	}
	select {
	case <-g.answered:
	case <-c.ctx.Done():
		return
	}
	ctx, cancel := context.WithTimeout(c.ctx, rootsAnswerWait)
	defer cancel()
	for range rootsPings {
		pause(ctx, rootsPingGap)
		_, _ = c.ask(ctx, c.hello.revision, wire.Ping, nil) // any reply shows that it has had time to run
	}
}

// awaitRoots waits until the connection may take a call.
func (c *conn) awaitRoots(ctx context.Context) error {
	if c.roots == nil {
		return nil
	}
	select {
	case <-c.roots.open:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func rootAt(uri string) wire.Value { return wire.EmptyObject.With("uri", wire.String(uri)) }

// narrow returns the places that lie both in a client's root and in an allowed one.
func narrow(roots []wire.Value, allowed []string) []wire.Value {
	var kept []wire.Value
	var added []string
	for _, root := range roots {
		uri := root.Get("uri").Text()
		if slices.ContainsFunc(allowed, func(limit string) bool { return within(uri, limit) }) {
			kept = append(kept, root)
			continue
		}
		for _, limit := range allowed {
			if within(limit, uri) && !slices.Contains(added, limit) {
				kept, added = append(kept, rootAt(limit)), append(added, limit)
			}
		}
	}
	return kept
}

// within compares decoded, cleaned paths, so that neither ".." nor an escape leaves outer.
func within(inner, outer string) bool {
	a, errA := url.Parse(inner)
	b, errB := url.Parse(outer)
	if errA != nil || errB != nil || a.Scheme != b.Scheme || !strings.EqualFold(a.Host, b.Host) || a.Opaque != b.Opaque {
		return false
	}
	return strings.HasPrefix(folder(a.Path), folder(b.Path))
}

func folder(p string) string {
	p = path.Clean("/" + strings.ReplaceAll(p, `\`, "/"))
	if len(p) >= 3 && p[2] == ':' {
		p = strings.ToLower(p[:2]) + p[2:] // clients differ in the case of a Windows drive
	}
	return strings.TrimSuffix(p, "/") + "/"
}

// Notify gives a legacy server a notification from the client that has it to itself.
func (in *Instance) Notify(client Channel, method string, params wire.Value) {
	if c := in.live.Load(); c != nil && !c.hello.revision.Modern() && in.introduction().client == client {
		c.post(&wire.Message{Method: method, Params: params})
	}
}
