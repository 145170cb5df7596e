// Package gateway is maitre's side of each client: it holds their sessions,
// speaks each one's revision, serves the menu, and takes every call through
// the same steps.
//
// Handshakes, sessions and the stateless revision end here. What a server
// speaks is package upstream's concern.
package gateway

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/gateway/approval"
	"github.com/maitre-mcp/maitre/internal/gateway/replica"
	"github.com/maitre-mcp/maitre/internal/history/calllog"
	"github.com/maitre-mcp/maitre/internal/history/telemetry"
	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/identity/oauth"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/tools/search"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// Options set up a Gateway.
type Options struct {
	Mode upstream.Mode
	// Profile, if set, is the only menu that is served.
	Profile  string
	CacheDir string
	Logger   *slog.Logger
	Tracer   *telemetry.Tracer // nil for no traces
	Calls    *calllog.Log      // nil for no call log
	Auth     *auth.Verifier    // nil lets everybody in
	Search   *search.Service   // needed in search and code mode
	Sample   upstream.Sampler  // needed by servers with sampling: MODEL
	Dialer   upstream.Dialer   // nil except in tests
	Logins   *oauth.Keeper     // nil logs in to nothing
	Replicas *replica.Mesh     // nil for a maitre that is alone
	// Approvals takes the confirmations that a client cannot ask for. If it is nil, such calls are refused.
	Approvals *approval.Desk
	// Vet may block some of a catalog's tools. After a change of mind, call Invalidate.
	Vet func(*config.Config, *menu.Catalog) *menu.Catalog
}

// A Gateway serves one config's servers as one. New starts the
// goroutine that announces changes; Close ends it and stops the servers.
type Gateway struct {
	options Options
	pool    *upstream.Pool
	handle  Handler // the steps of a tool call, assembled once
	taskKey []byte
	metrics atomic.Pointer[telemetry.Metrics] // set by Metrics

	ctx  context.Context
	stop context.CancelFunc

	cfg        atomic.Pointer[config.Config]
	menus      sync.Map // profile → *menus
	searches   sync.Map // searcher → *searches, of stateless clients
	announcer  announcer
	uris       uriOwners
	parking    parking
	sessions   sessionTable
	users      userServers
	allowances allowances

	generation atomic.Int64
	open       atomic.Int64 // requests being served, listens included
	calls      atomic.Int64 // those that a drain waits for
	draining   chan struct{}
	drainOnce  sync.Once
}

// New makes a gateway and starts its servers, without waiting for them.
func New(cfg *config.Config, options Options) *Gateway {
	g := &Gateway{options: options, taskKey: []byte(rand.Text()), draining: make(chan struct{})}
	g.ctx, g.stop = context.WithCancel(context.Background())
	g.cfg.Store(cfg)
	g.announcer.wake = make(chan struct{}, 1)
	g.handle = g.assembleSteps()
	g.pool = upstream.NewPool(cfg, upstream.Options{
		Mode: options.Mode, Profile: options.Profile, CacheDir: options.CacheDir, Logger: options.Logger, Logins: options.Logins,
		Changed: func(*upstream.Instance) { g.Invalidate() }, Repeated: g.announcer.repeat, Sample: options.Sample, Dialer: options.Dialer,
	})
	g.pool.Start()
	go g.announce()
	return g
}

// Close ends every session and stops the servers.
func (g *Gateway) Close() {
	g.stop()
	for _, s := range g.sessions.all() {
		s.close()
	}
	g.pool.Close()
}

// Apply moves to a new config, and tells clients what that changes for them.
func (g *Gateway) Apply(cfg *config.Config) {
	g.cfg.Store(cfg)
	g.pool.Apply(cfg)
	g.renewUserCopies()
	g.Invalidate()
}

// Generation grows whenever a menu may have changed.
func (g *Gateway) Generation() int64 { return g.generation.Load() }

// Catalogs returns those that are known, in the config's order.
func (g *Gateway) Catalogs() []*menu.Catalog {
	var catalogs []*menu.Catalog
	for _, in := range g.pool.Instances() {
		if catalog := in.Catalog(); catalog != nil {
			catalogs = append(catalogs, catalog)
		}
	}
	return catalogs
}

// Statuses returns each enabled server's health, in the config's order.
func (g *Gateway) Statuses() []upstream.Status {
	instances := g.pool.Instances()
	statuses := make([]upstream.Status, len(instances))
	for i, in := range instances {
		statuses[i] = in.Status()
	}
	return statuses
}

func (g *Gateway) limits() config.Limits { return g.cfg.Load().Limits }

var errDraining = wire.Errorf(wire.CodeBusy, "maitre is shutting down; send the request again once it is back")

func (g *Gateway) isDraining() bool { return isClosed(g.draining) }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// Draining is closed once Drain has begun.
func (g *Gateway) Draining() <-chan struct{} { return g.draining }

// Drain refuses new requests, and waits for the open calls until ctx ends.
func (g *Gateway) Drain(ctx context.Context) {
	g.drainOnce.Do(func() { close(g.draining) })
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	for g.calls.Load() > 0 {
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
	}
}
