package gateway

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// privateServers are one session's own copies of the servers with instances: session.
type privateServers struct {
	any   atomic.Bool
	menus menus
	basis atomic.Pointer[snapshot] // the shared snapshot that menus was made from

	mu     sync.Mutex
	copies map[*upstream.Instance]*upstream.Instance // by the shared instance that each stands in for
	closed bool
}

// snapshot is the user's, with the session's own servers in their places.
func (s *session) snapshot() *snapshot {
	if s.rehearsed != nil {
		return s.rehearsed
	}
	shared, p := s.gateway.userSnapshot(s.profile, s.userID), &s.private
	if !p.any.Load() {
		return shared
	}
	return p.menus.get(func(*snapshot) bool { return p.basis.Load() == shared }, func() *snapshot {
		instances := slices.Clone(shared.instances)
		p.mu.Lock()
		for base, own := range maps.Clone(p.copies) {
			if current := shared.instance(base.Name()); current != base { // the config has moved on
				delete(p.copies, base)
				if own = s.gateway.pool.Renew(own, current); own == nil {
					continue
				}
				p.copies[current] = own
			}
			instances[shared.index[base.Name()]] = own
		}
		p.mu.Unlock()
		p.basis.Store(shared)
		return s.gateway.overlay(shared, instances)
	})
}

// own returns the session's copy of a server that needs one, and starts it if need be.
func (s *session) own(in *upstream.Instance, peer bridge.Peer) (*upstream.Instance, error) {
	if !in.PerSession() {
		return in, nil
	}
	p := &s.private
	defer p.menus.drop()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errSessionEnded
	}
	if p.copies[in] == nil {
		own, err := s.gateway.pool.Copy(in, upstream.Owner{User: s.user.Load(), Client: s, Peer: peer}, func(*upstream.Instance) {
			p.menus.drop()
			s.gateway.announcer.poke()
		})
		if err != nil {
			return nil, err
		}
		if p.copies == nil {
			p.copies = map[*upstream.Instance]*upstream.Instance{}
		}
		p.copies[in] = own
		p.any.Store(true)
	}
	return p.copies[in], nil
}

// startOwn starts the session's own servers, whose lists may depend on its capabilities.
func (s *session) startOwn(peer bridge.Peer) {
	for _, in := range s.snapshot().instances {
		if !in.IsLazy() {
			_, _ = s.own(in, peer) // at the cap the shared list serves, and a call says why it fails
		}
	}
}

func (s *session) releaseOwn() {
	p := &s.private
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, own := range p.copies {
		s.gateway.pool.Release(own)
	}
}

// reach returns the instance that serves this request for a server, once it is ready.
func (r *request) reach(ctx context.Context, server string) (*upstream.Instance, error) {
	in := r.snapshot.instance(server)
	if in == nil {
		return nil, errLeftConfig(server)
	}
	in, err := r.instanceFor(in)
	if err != nil {
		return nil, err
	}
	if r.message.Method != wire.Listen { // which has no end, and follows a reload by itself
		in.BeginCall()
		r.holds = append(r.holds, in)
	}
	r.turn.queueFor(server)
	if err := r.withLogin(ctx, func() error { return in.Await(ctx) }); err != nil {
		return nil, err
	}
	r.turn.await(ctx)
	return in, nil
}

func (r *request) releaseServers() {
	for _, in := range r.holds {
		in.EndCall()
	}
}
