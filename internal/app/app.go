// Package app assembles a running maitre from a config, and applies reloads.
package app

import (
	"context"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/gateway/approval"
	"github.com/maitre-mcp/maitre/internal/gateway/replica"
	"github.com/maitre-mcp/maitre/internal/history/calllog"
	"github.com/maitre-mcp/maitre/internal/history/telemetry"
	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/identity/oauth"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/menu/pins"
	"github.com/maitre-mcp/maitre/internal/store"
	"github.com/maitre-mcp/maitre/internal/tools/search"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// Options are what a maitre needs besides its config.
type Options struct {
	DataDir string
	Profile string // if set, the only menu that is served
	Logger  *slog.Logger
	Dialer  upstream.Dialer // nil except in tests
}

// An App is one maitre. Its servers start with the first method that needs
// them, which also decides whom they are for; Close stops them.
type App struct {
	options Options
	cfg     atomic.Pointer[config.Config]
	store   *store.Lazy
	pins    *pins.Keeper
	auth    *auth.Verifier
	logins  *oauth.Keeper
	calls   *calllog.Log
	search  *search.Service
	tracer  *telemetry.Tracer
	models  models
	rooms   rooms

	measurements measurements

	replicas *replica.Mesh // nil unless the store is PostgreSQL

	reloading   sync.Mutex // covers configError, and is held while a config is applied
	configError error

	self          atomic.Pointer[Runner] // set once it serves
	listening     atomic.Bool            // it serves HTTP
	servesConsole atomic.Bool

	once    sync.Once
	gateway atomic.Pointer[gateway.Gateway]
}

// New logs the config's warnings, and starts nothing.
func New(cfg *config.Config, options Options) *App {
	a := &App{options: options, store: store.NewLazyAt(cfg.Store, options.DataDir)}
	a.cfg.Store(cfg)
	if a.store.Remote() {
		a.replicas = replica.New(a.store, options.Logger)
	}
	a.auth = auth.NewVerifier(auth.Options{Config: a.Config, Store: a.store, Logger: options.Logger})
	a.logins = oauth.New(oauth.Options{Config: a.Config, Store: a.store, DataDir: options.DataDir, Auth: a.auth})
	a.calls = calllog.New(a.store, options.Logger)
	a.pins = pins.New(a.store, options.Logger, func() {
		if g := a.gateway.Load(); g != nil {
			g.Invalidate()
		}
	})
	a.search = search.New(search.Options{Config: cfg.ID(), DataDir: options.DataDir, Store: a.store, Logger: options.Logger})
	a.tracer = telemetry.NewTracer(options.Logger)
	a.logWarnings(cfg)
	return a
}

func (a *App) logWarnings(cfg *config.Config) {
	for _, warning := range cfg.Warnings {
		a.options.Logger.Warn(warning.String())
	}
}

// Config returns the last config that loaded.
func (a *App) Config() *config.Config { return a.cfg.Load() }

// ConfigID is what the store files this config's rows under.
func (a *App) ConfigID() string { return a.Config().ID() }

func (a *App) start(mode upstream.Mode) *gateway.Gateway {
	a.once.Do(func() {
		a.gateway.Store(gateway.New(a.Config(), gateway.Options{
			Mode: mode, Profile: a.options.Profile, Logger: a.options.Logger, Tracer: a.tracer, Logins: a.logins,
			CacheDir: filepath.Join(a.options.DataDir, "catalogs"), Vet: a.pins.Vet, Calls: a.calls, Auth: a.auth, Search: a.search,
			Approvals: approval.New(approval.Options{Store: a.store, Logger: a.options.Logger, Key: a.ConfigID, HasConsole: a.hasConsole}),
			Replicas:  a.replicas,
			Dialer:    a.options.Dialer,
			Sample:    (&sampler{app: a}).sample,
		}))
	})
	return a.gateway.Load()
}

// Close stops the servers and waits until they have gone.
func (a *App) Close() {
	a.measurements.close()
	if g := a.gateway.Load(); g != nil {
		g.Close()
		// The calls that this has cancelled are still on their way to the log.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		g.Drain(ctx)
	}
	a.logins.Close()
	a.calls.Close()
	a.pins.Close()
	a.search.Close()
	a.store.Close()
	a.tracer.Close()
}

// Auth returns the checker of callers' credentials.
func (a *App) Auth() *auth.Verifier { return a.auth }

// Replicas returns the other maitres that share the store. It is nil, and still usable, with SQLite.
func (a *App) Replicas() *replica.Mesh { return a.replicas }

// Search returns the ranker of tools.
func (a *App) Search() *search.Service { return a.search }

// DroppedCalls returns how many calls the call log could not store.
func (a *App) DroppedCalls() int64 { return a.calls.Dropped() }

// ServeStdio serves one client until its input or ctx ends.
func (a *App) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	if err := a.refuseSelfStart(); err != nil {
		return err
	}
	g := a.start(upstream.OneClient)
	defer a.followConfig()()
	defer a.publishHealth(g, KindStdio, "")()
	return g.ServeStdio(ctx, in, out)
}

// Inspect starts every enabled server and waits until each is up or has failed.
func (a *App) Inspect(ctx context.Context) (*menu.Menu, []upstream.Status) {
	g := a.start(upstream.OnDemand)
	client := g.NewLocal(gateway.LocalOptions{Name: "maitre"})
	defer client.Close()
	return client.Inspect(ctx), g.Statuses()
}

// Catalogs returns what the servers offer, as far as that is known.
func (a *App) Catalogs() []*menu.Catalog { return a.start(upstream.OnDemand).Catalogs() }

// A Call is a call of a tool from inside this process.
type Call struct {
	Name            string
	Arguments, Meta wire.Value
	Client          gateway.LocalOptions
}

// CallTool makes one call. Where the cache knows the tool, only its server is started.
func (a *App) CallTool(ctx context.Context, call Call) (wire.Value, error) {
	client := a.NewClient(call.Client)
	defer client.Close()
	params := wire.Object{}.Set("name", wire.String(call.Name)).Set("arguments", call.Arguments.Compact()).Set("_meta", call.Meta.Compact())
	return client.Request(ctx, wire.ToolsCall, params.Encode())
}
