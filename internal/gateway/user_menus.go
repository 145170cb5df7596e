package gateway

import (
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// A userView is a profile's snapshot with one user's copies in their places.
type userView struct {
	menus menus
	basis atomic.Pointer[snapshot] // the shared snapshot that menus was made from
}

func (g *Gateway) dropViews(a *account) {
	for _, view := range a.views.Range {
		view.(*userView).menus.drop()
	}
	g.announcer.poke()
}

func (g *Gateway) userSnapshot(profile, userID string) *snapshot {
	shared := g.snapshot(profile)
	if !shared.perUser {
		return shared
	}
	g.users.mu.RLock()
	a := g.users.byID[userID]
	g.users.mu.RUnlock()
	if a == nil {
		return shared
	}
	held, ok := a.views.Load(profile)
	if !ok {
		held, _ = a.views.LoadOrStore(profile, new(userView))
	}
	view := held.(*userView)
	return view.menus.get(func(*snapshot) bool { return view.basis.Load() == shared }, func() *snapshot {
		instances := slices.Clone(shared.instances)
		g.users.mu.RLock()
		for i, base := range instances {
			if c := a.copies[base.Name()]; c != nil && c.base == base {
				instances[i] = c.in
			}
		}
		g.users.mu.RUnlock()
		view.basis.Store(shared)
		return g.overlay(shared, instances)
	})
}

// overlay is a snapshot with copies in some of shared's places. Until a copy has
// listed, shared's catalog stands in. Where nothing differs, the two share one menu.
func (g *Gateway) overlay(shared *snapshot, instances []*upstream.Instance) *snapshot {
	own := g.newSnapshot(shared.cfg, shared.profile, instances)
	for i, catalog := range own.catalogs {
		if catalog == nil {
			own.catalogs[i] = shared.catalogs[i]
		}
	}
	if slices.EqualFunc(own.catalogs, shared.catalogs, sameOffer) {
		own.like = shared
	}
	return own
}

func sameOffer(a, b *menu.Catalog) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	return reflect.DeepEqual(*a, *b)
}

// withoutResources is what users may see of a remote server's list that was not read for them.
func withoutResources(catalog *menu.Catalog) *menu.Catalog {
	if len(catalog.Entries[wire.Resources]) == 0 {
		return catalog
	}
	public := *catalog
	public.Entries[wire.Resources] = nil
	return &public
}

// startUserCopies connects to the remote servers, which may offer each user something
// else. A program lists the same for all, so a user's copy of it waits for their first call.
func (s *session) startUserCopies() {
	current := s.snapshot()
	if !current.perUser || s.rehearsed != nil {
		return
	}
	for _, in := range current.instances {
		catalog := in.Catalog()
		waits := in.IsLazy() && catalog != nil && len(catalog.Entries[wire.Resources]) == 0
		if in.IsRemote() && (in.IsUsersCopy() || in.PerUser() && !waits) {
			_, _ = s.gateway.userInstance(in.Name(), s.user.Load()) // the shared list serves, and a call says why it fails
		}
	}
}

// instanceFor returns the one of a server's instances that may serve the request.
func (r *request) instanceFor(in *upstream.Instance) (*upstream.Instance, error) {
	if in.PerUser() || in.IsUsersCopy() {
		return r.session.gateway.userInstance(in.Name(), r.user)
	}
	in, err := r.session.own(in, r.peer)
	if err != nil {
		return nil, err
	}
	switch fits, err := in.MatchesClaims(r.user); {
	case err != nil:
		return nil, err
	case !fits:
		return nil, &upstream.Failure{Server: in.Name(), Reason: "it was connected with other claims than this caller now has; start a new session"}
	}
	return in, nil
}

func errLeftConfig(server string) error {
	return &upstream.Failure{Server: server, Reason: "it is no longer in the config"}
}
