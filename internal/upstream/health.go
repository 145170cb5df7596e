package upstream

import (
	"maps"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A Health is the Status of a server, or of a copy of it, with what the console shows beside that.
type Health struct {
	Status
	Tools      int    // how many it lists
	Client     string // whom it was started for, unless clients share it
	PerSession bool   // it runs only to read its lists; sessions or users get copies
	Copy       bool
	Inert      bool // a saved list, or unusable: a restart cannot change it
}

// StatusVersion grows whenever a server changes its state or writes to stderr.
func (p *Pool) StatusVersion() int64 { return p.version.Load() }

// Client returns the name of the one client that the servers are for, once that is known.
func (p *Pool) Client() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.serving.name()
}

// withCopies returns the servers in the config's order, each followed by its copies.
func (p *Pool) withCopies() (all []*Instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	copies := slices.SortedFunc(maps.Keys(p.copies), func(a, b *Instance) int {
		return strings.Compare(a.startedFor(), b.startedFor())
	})
	for _, base := range p.base {
		all = append(all, base)
		for _, in := range copies {
			if in.settings == base.settings {
				all = append(all, in)
			}
		}
	}
	return all
}

// Health returns that of each server, followed by that of its copies.
func (p *Pool) Health() (all []Health) {
	for _, in := range p.withCopies() {
		health := Health{Status: in.Status(), Client: in.startedFor(), PerSession: in.supervisor.listOnly, Copy: in.origin.isCopy, Inert: in.isStatic()}
		if catalog := in.Catalog(); catalog != nil {
			health.Tools = len(catalog.Entries[wire.Tools])
		}
		all = append(all, health)
	}
	return all
}

// Restart starts a server and its copies afresh, without waiting: their open calls
// fail, and a start that hangs is given up. It reports whether the pool has the server.
func (p *Pool) Restart(server string) (found bool) {
	for _, in := range p.withCopies() {
		if in.Name() == server {
			found = true
			in.supervisor.restart()
		}
	}
	return found
}
