package gateway

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// A snapshot is the config and the catalogs at one moment. A request takes one
// and keeps it, so that no change can show it half of each.
type snapshot struct {
	cfg       *config.Config
	profile   string
	instances []*upstream.Instance
	catalogs  []*menu.Catalog // beside instances; nil where it is not known
	index     map[string]int  // by server name
	replaced  chan struct{}   // closed when a newer one is due

	perUser bool      // some of its servers have instances: user
	like    *snapshot // if set, it has the same menus

	checkers sync.Map // *menu.Tool → menu.Checker, for the tools called through a door

	legacy, modern struct {
		once sync.Once
		menu *menu.Menu
	}
}

// menus holds the current snapshot, which is made when first needed after a change.
type menus struct {
	mu      sync.Mutex // orders making and dropping
	current atomic.Pointer[snapshot]
}

func (m *menus) get(valid func(*snapshot) bool, take func() *snapshot) *snapshot {
	if current := m.current.Load(); current != nil && valid(current) {
		return current
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if current := m.current.Load(); current == nil || !valid(current) {
		if current != nil {
			close(current.replaced)
		}
		m.current.Store(take())
	}
	return m.current.Load()
}

func (m *menus) drop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if old := m.current.Swap(nil); old != nil {
		close(old.replaced)
	}
}

func (g *Gateway) newSnapshot(cfg *config.Config, profile string, instances []*upstream.Instance) *snapshot {
	s := &snapshot{
		cfg: cfg, profile: profile, instances: instances, catalogs: make([]*menu.Catalog, len(instances)),
		index: make(map[string]int, len(instances)), replaced: make(chan struct{}),
	}
	for i, in := range instances {
		s.catalogs[i], s.index[in.Name()] = in.Catalog(), i
		if s.catalogs[i] != nil && g.options.Vet != nil {
			s.catalogs[i] = g.options.Vet(cfg, s.catalogs[i])
		}
		if s.catalogs[i] != nil && in.PerUser() && in.IsRemote() {
			s.catalogs[i] = withoutResources(s.catalogs[i])
		}
		s.perUser = s.perUser || in.PerUser() || in.IsUsersCopy()
	}
	return s
}

// snapshot holds only a profile's own servers, so that no route can reach another.
func (g *Gateway) snapshot(profile string) *snapshot {
	held, ok := g.menus.Load(profile)
	if !ok {
		held, _ = g.menus.LoadOrStore(profile, new(menus))
	}
	return held.(*menus).get(func(*snapshot) bool { return true }, func() *snapshot {
		cfg, instances := g.pool.Current()
		rules, err := cfg.Profile(profile)
		return g.newSnapshot(cfg, profile, slices.DeleteFunc(slices.Clone(instances), func(in *upstream.Instance) bool {
			return err != nil || !rules.Has(in.Name())
		}))
	})
}

// Invalidate has every menu built afresh, and clients told of any difference.
func (g *Gateway) Invalidate() {
	for _, held := range g.menus.Range {
		held.(*menus).drop()
	}
	g.generation.Add(1)
	g.announcer.poke()
}

func (s *snapshot) isCurrent() bool { return !isClosed(s.replaced) }

// menu builds one for each era, since legacy revisions ignore the fields that they do not know.
func (s *snapshot) menu(revision wire.Revision) *menu.Menu {
	if s.like != nil {
		return s.like.menu(revision)
	}
	built, view := &s.legacy, menu.View{Revision: wire.LatestLegacy, Profile: s.profile}
	if revision.Modern() {
		built, view.Revision = &s.modern, wire.Latest
	}
	built.once.Do(func() { built.menu = menu.Build(s.catalogs, s.cfg, view) })
	return built.menu
}

func (s *snapshot) instance(server string) *upstream.Instance {
	if i, ok := s.index[server]; ok {
		return s.instances[i]
	}
	return nil
}

// declares reports whether a server has the capability.
func (s *snapshot) declares(server string, capability ...string) bool {
	i, ok := s.index[server]
	if !ok || s.catalogs[i] == nil {
		return false
	}
	declared := s.catalogs[i].Capabilities.Get(capability...)
	return declared.IsTrue() || declared.IsObject()
}

func (s *snapshot) revisionOf(server string) wire.Revision {
	if i, ok := s.index[server]; ok && s.catalogs[i] != nil {
		return s.catalogs[i].Revision
	}
	return ""
}

// patience is how long, from its start, a server is waited for. Zero has no end.
func (g *Gateway) patience() time.Duration {
	if g.options.Mode == upstream.OnDemand {
		return 0
	}
	return max(g.cfg.Load().ListWait, time.Nanosecond)
}

// settle waits for servers that have yet to list, within list_wait, and for announced changes.
func (s *session) settle(ctx context.Context) {
	s.startUserCopies()
	for _, in := range s.snapshot().instances {
		if in.Catalog() == nil {
			in.AwaitFirstStart(ctx, s.gateway.patience())
		}
		in.AwaitRefresh(ctx)
	}
}

// find waits until has accepts the menu, or until no server that is starting
// or reading its lists could still change it. It reports whether has accepted.
func (r *request) find(ctx context.Context, has func(*menu.Menu) bool) bool {
	if r.look(); has(r.menu) {
		return true
	}
	r.turn.end()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s, settled := r.session, make(chan struct{})
	go func() {
		defer close(settled)
		s.startUserCopies()
		instances := s.snapshot().instances
		for _, in := range instances {
			if s.gateway.options.Mode == upstream.OnDemand {
				in.Start() // the cache may be behind
			}
		}
		for _, in := range instances {
			in.AwaitFirstStart(ctx, s.gateway.patience())
			in.AwaitRefresh(ctx)
		}
	}()
	for {
		select {
		case <-r.snapshot.replaced:
			if r.look(); has(r.menu) {
				return true
			}
		case <-settled:
			r.look()
			return has(r.menu)
		}
	}
}

// look takes the current snapshot and its menu.
func (r *request) look() {
	r.snapshot = r.session.snapshot()
	r.menu = r.snapshot.menu(r.resultRevision())
}

// resultRevision is the one whose results the caller gets. A script's are the same for every client.
func (r *request) resultRevision() wire.Revision {
	if r.run != nil {
		return wire.LatestLegacy
	}
	return r.peer.Revision
}
