package upstream

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/identity/oauth"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A Mode says whom a Pool's servers are for.
type Mode int

// The modes.
const (
	// ManyClients shares each server, and starts private copies of those with instances: session or user.
	ManyClients Mode = iota
	// OneClient gives every server to the client that Introduce names.
	OneClient
	// OnDemand is for a command: nothing starts until it is needed.
	OnDemand
)

// Options set up a Pool.
type Options struct {
	Mode     Mode
	Profile  string // if set, only its servers are run
	CacheDir string // where catalogs are kept; empty keeps none
	Logger   *slog.Logger
	Logins   *oauth.Keeper // nil logs in to nothing
	// Changed is told of each new catalog. It must not block.
	Changed func(*Instance)
	// Repeated is told when a server announced a change that its list does not show. It must not block.
	Repeated func(*Instance, wire.List)
	// Sample answers the servers that have sampling: MODEL.
	Sample Sampler
	// Dialer is nil except in tests that run their servers in memory.
	Dialer Dialer
}

// A Pool owns every Instance. Close ends them all.
type Pool struct {
	options Options
	ctx     context.Context
	stop    context.CancelFunc
	closing sync.WaitGroup // instances on their way out
	pulse   atomic.Int64

	mu      sync.Mutex // covers all below
	cfg     *config.Config
	base    []*Instance // one for each enabled server, in the config's order
	copies  map[*Instance]struct{}
	exiting []<-chan struct{} // one for each released process whose slot nobody has taken; closed at its exit
	intro   *introduction
}

// NewPool prepares the config's servers. Nothing runs before Start.
func NewPool(cfg *config.Config, options Options) *Pool {
	p := &Pool{options: options, cfg: cfg, copies: map[*Instance]struct{}{}}
	p.ctx, p.stop = context.WithCancel(context.Background())
	for _, server := range p.wanted(cfg) {
		p.base = append(p.base, p.newBase(server))
	}
	return p
}

// wanted returns the servers that are enabled and in the pool's profile. A profile that has gone has none.
func (p *Pool) wanted(cfg *config.Config) []*config.Server {
	profile, err := cfg.Profile(p.options.Profile)
	return slices.DeleteFunc(slices.Clone(cfg.Servers), func(server *config.Server) bool {
		return err != nil || !server.Enabled || !profile.Has(server.Name)
	})
}

func (p *Pool) newInstance(settings *atomic.Pointer[config.Server]) *Instance {
	in := &Instance{
		settings: settings, lineage: strings.TrimPrefix(os.Getenv(LineageVariable)+"\n"+p.cfg.Path, "\n"),
		maxMessageSize: p.cfg.MaxMessageSize, logger: p.options.Logger, changed: p.options.Changed,
		repeated: p.options.Repeated, sampler: p.options.Sample, pulse: &p.pulse, logins: p.options.Logins, dialer: p.options.Dialer,
		wake: make(chan struct{}, 1), moved: make(chan struct{}), state: Idle, since: time.Now(),
		watchers: map[Topic]map[*Watcher]struct{}{},
	}
	in.manyClients = p.options.Mode == ManyClients
	in.ctx, in.stop = context.WithCancel(p.ctx)
	return in
}

func (p *Pool) newBase(server *config.Server) *Instance {
	in := p.newInstance(new(atomic.Pointer[config.Server]))
	in.settings.Store(server)
	in.cacheDir, in.quiet = p.options.CacheDir, p.options.Mode == OnDemand
	if server.Declared != nil {
		in.cacheDir = "" // the config is quicker to read
	}
	in.listOnly = p.options.Mode == ManyClients && (server.Instances == config.InstancesSession || server.Instances == config.InstancesUser) && server.Catalog == ""
	return in
}

// PerSession reports whether each session needs a copy of its own, from Pool.Copy.
func (in *Instance) PerSession() bool {
	return in.listOnly && in.server().Instances == config.InstancesSession
}

// Instances returns one instance for each enabled server, in the config's order.
func (p *Pool) Instances() []*Instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.base
}

// Current returns the config and its instances, as they were at one moment.
func (p *Pool) Current() (*config.Config, []*Instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cfg, p.base
}

// Start starts the servers, in parallel and without waiting for them. For one
// client it only spawns them: the handshake needs that client's capabilities.
func (p *Pool) Start() {
	switch p.options.Mode {
	case ManyClients:
		p.Introduce(nil, bridge.Peer{Revision: wire.LatestLegacy, Capabilities: bridge.Everything})
	case OnDemand:
		p.Introduce(nil, bridge.Peer{Revision: wire.LatestLegacy})
	case OneClient:
		var all sync.WaitGroup
		for _, in := range p.Instances() {
			if !in.server().Lazy {
				all.Go(in.startEarly)
			}
		}
		all.Wait()
	}
}

// Introduce says whom the servers are for.
func (p *Pool) Introduce(client Channel, peer bridge.Peer) {
	p.mu.Lock()
	p.intro = &introduction{client, peer}
	base := p.base
	p.mu.Unlock()
	for _, in := range base {
		p.launch(in, introduction{client, peer})
	}
}

func (p *Pool) launch(in *Instance, intro introduction) {
	in.introduce(intro.client, intro.peer)
	if lazy := in.server().Lazy || p.options.Mode == OnDemand; !lazy || in.Catalog() == nil {
		in.Start()
	}
}

// Release has a private instance stopped once its calls are over.
func (p *Pool) Release(in *Instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, held := p.copies[in]; held && p.ctx.Err() == nil { // else Close has it
		delete(p.copies, in)
		if gone := p.dismiss(in); in.takesProcessSlot() {
			p.exiting = append(slices.DeleteFunc(p.exiting, isClosed), gone)
		}
	}
}

// dismiss stops an instance once its calls are over. The channel is closed when
// it has gone, and so has any that it was waiting for. p.mu is held.
func (p *Pool) dismiss(in *Instance) <-chan struct{} {
	gone := make(chan struct{})
	p.closing.Go(func() {
		defer close(gone)
		in.retire()
		if in.after != nil {
			<-in.after
		}
	})
	return gone
}

// Close stops every server and waits until they have gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop()
	for _, in := range p.base {
		p.closing.Go(in.Close)
	}
	for in := range p.copies {
		p.closing.Go(in.Close)
	}
	p.mu.Unlock()
	p.closing.Wait()
}
