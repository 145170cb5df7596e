package upstream

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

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
	asked, answered signal
	open            chan struct{} // closed once calls may pass
}

// openRootsGate runs from the end of the connection's start until the gate is open.
func (c *conn) openRootsGate() {
	g := c.roots
	defer close(g.open)
	if c.hello.revision.Modern() {
		return // it asks within each call
	}
	asking, stop := context.WithTimeout(c.ctx, rootsAskWait)
	defer stop()
	if await(asking, g.asked) != nil || await(c.ctx, g.answered) != nil {
		return
	}
	ctx, cancel := context.WithTimeout(c.ctx, rootsAnswerWait)
	defer cancel()
	for range rootsPings {
		pause(ctx, rootsPingGap)
		_, _ = c.ask(ctx, c.hello.revision, wire.Ping, nil) // any reply shows that it has had time to run
	}
}

func rootAt(uri string) wire.Value { return wire.EmptyObject.With("uri", wire.String(uri)) }

// intersectRoots returns the places that lie both in a client's root and in an allowed one.
func intersectRoots(roots []wire.Value, allowed []string) []wire.Value {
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
