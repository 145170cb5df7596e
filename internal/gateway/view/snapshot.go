package view

import (
	"sync"
	"sync/atomic"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// A Snapshot is the config and the catalogs at one moment, for one profile. A request works
// from one, so that no change can show it half of each. It is safe for concurrent use.
type Snapshot struct {
	Config    *config.Config
	Instances []*upstream.Instance
	Catalogs  []*menu.Catalog // beside Instances; nil where it is not known

	profile   string
	index     map[string]int // by server name
	replaced  chan struct{}  // closed when a newer one is due
	perUser   bool           // some of its servers have instances: user
	under     *Snapshot      // what it was laid over, if it has copies
	sameMenus bool           // as under
	checkers  sync.Map       // *menu.Tool → menu.Checker

	legacy, modern struct {
		once sync.Once
		menu *menu.Menu
	}
}

// Replaced is closed once a newer snapshot is due.
func (s *Snapshot) Replaced() <-chan struct{} { return s.replaced }

// Menu builds one for each era, since legacy revisions ignore the fields that they do not know.
func (s *Snapshot) Menu(revision wire.Revision) *menu.Menu {
	if s.sameMenus {
		return s.under.Menu(revision)
	}
	built, view := &s.legacy, menu.View{Revision: wire.LatestLegacy, Profile: s.profile}
	if revision.Modern() {
		built, view.Revision = &s.modern, wire.Latest
	}
	built.once.Do(func() { built.menu = menu.Build(s.Catalogs, s.Config, view) })
	return built.menu
}

// Instance returns that of the named server, or nil.
func (s *Snapshot) Instance(server string) *upstream.Instance {
	if i, ok := s.index[server]; ok {
		return s.Instances[i]
	}
	return nil
}

var noCatalog = new(menu.Catalog)

// Catalog returns that of the named server, which is empty while it is not known.
func (s *Snapshot) Catalog(server string) *menu.Catalog {
	if i, ok := s.index[server]; ok && s.Catalogs[i] != nil {
		return s.Catalogs[i]
	}
	return noCatalog
}

// Declares reports whether a server has the capability.
func (s *Snapshot) Declares(server, capability string) bool {
	declared := s.Catalog(server).Capabilities.Get(capability)
	return declared.IsTrue() || declared.IsObject()
}

// Checker returns the checker of a tool's published schema, which is kept for the next call.
func (s *Snapshot) Checker(tool *menu.Tool) menu.Checker {
	kept, ok := s.checkers.Load(tool)
	if !ok {
		kept, _ = s.checkers.LoadOrStore(tool, menu.NewChecker(tool.Definition.Get("inputSchema")))
	}
	return kept.(menu.Checker)
}

// Capabilities returns what maitre declares to a client of the revision: all that some server has.
func (s *Snapshot) Capabilities(revision wire.Revision) wire.Value {
	offers := make([]bridge.Offer, len(s.Catalogs))
	for i, catalog := range s.Catalogs {
		offers[i] = bridge.Unknown
		if catalog != nil {
			offers[i] = bridge.Offer{Capabilities: catalog.Capabilities, Modern: catalog.Revision.Modern()}
		}
	}
	return bridge.Union(offers, revision)
}

// Freshness returns a list's cache hints: it expires with its first part, and is public only if every part is.
func (s *Snapshot) Freshness(list wire.List) menu.Freshness {
	var merged menu.Freshness
	first := true
	for _, in := range s.Instances {
		part, has := in.Freshness(list)
		if !has {
			continue
		}
		if first || part.Expires.Before(merged.Expires) {
			merged.Expires = part.Expires
		}
		merged.Public, first = (first || merged.Public) && part.Public, false
	}
	return merged
}

// A cache holds the current snapshot, which is made when first needed after a change.
type cache struct {
	mu      sync.Mutex // orders making and dropping
	current atomic.Pointer[Snapshot]
}

// get returns a snapshot that lies over under, which is nil for a shared one.
func (c *cache) get(under *Snapshot, take func() *Snapshot) *Snapshot {
	if current := c.current.Load(); current != nil && current.under == under {
		return current
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.current.Load(); old == nil || old.under != under {
		made := take()
		made.under = under
		c.replace(made)
	}
	return c.current.Load()
}

func (c *cache) replace(next *Snapshot) {
	if old := c.current.Swap(next); old != nil {
		close(old.replaced)
	}
}

// caches holds a cache for each profile.
type caches struct{ byProfile sync.Map }

func (c *caches) of(profile string) *cache {
	held, ok := c.byProfile.Load(profile)
	if !ok {
		held, _ = c.byProfile.LoadOrStore(profile, new(cache))
	}
	return held.(*cache)
}

func (c *caches) drop() {
	for _, held := range c.byProfile.Range {
		one := held.(*cache)
		one.mu.Lock()
		one.replace(nil)
		one.mu.Unlock()
	}
}
