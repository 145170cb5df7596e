package gateway

import (
	"cmp"
	"context"

	"github.com/maitre-mcp/maitre/internal/bridge"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
	"github.com/maitre-mcp/maitre/internal/wire"
)

// A Local is a client inside this process, such as a command. Its requests
// take the same path as any other client's.
type Local struct{ session *session }

// LocalOptions describe a Local.
type LocalOptions struct {
	Name    string // the client's
	Profile string // the gateway's own by default
	// Confirm asks the user whether a call may run. If it is nil, calls that need that are refused.
	Confirm func(ctx context.Context, question string) (bool, error)
}

// NewLocal opens a session that servers can ask nothing.
func (g *Gateway) NewLocal(options LocalOptions) *Local {
	s := g.newSession(cmp.Or(options.Profile, g.options.Profile))
	s.confirm = options.Confirm
	// The newest revision without tasks, so that maitre runs those that a tool needs.
	s.peer.Store(&bridge.Peer{Revision: wire.Rev20250618, Info: upstream.Identity().With("name", wire.String(options.Name))})
	s.attach(discard{})
	return &Local{s}
}

// Close ends the session.
func (l *Local) Close() { l.session.close() }

type discard struct{}

func (discard) Send(*wire.Message) error { return nil }

// Request makes one request and waits for its result.
func (l *Local) Request(ctx context.Context, method string, params wire.Value) (result wire.Value, err error) {
	r, err := l.session.accept(ctx, &wire.Message{ID: wire.Int(1), Method: method, Params: params}, discard{}, nil)
	if err != nil {
		return nil, err
	}
	defer r.cancel(nil)
	defer r.leave()
	return r.dispatch()
}

// Menu returns the menu, having waited for it as a client's list would.
func (l *Local) Menu(ctx context.Context) *menu.Menu {
	l.session.settle(ctx)
	return l.session.snapshot().menu(wire.LatestLegacy)
}

// Inspect starts every server, waits until each is up or has failed, and returns the menu.
func (l *Local) Inspect(ctx context.Context) *menu.Menu {
	s := l.session
	instances := s.snapshot().instances
	for _, in := range instances {
		in.Start()
	}
	for _, in := range instances {
		in.AwaitFirstStart(ctx, 0)
		in.AwaitRefresh(ctx)
	}
	m := s.snapshot().menu(wire.LatestLegacy)
	s.gateway.warnOnce(m)
	return m
}
