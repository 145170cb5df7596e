package gateway

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// initialize agrees to the client's revision, whatever the servers speak.
func (r *request) initialize(ctx context.Context) (wire.Value, error) {
	requested, err := r.text("protocolVersion")
	if err != nil {
		return nil, err
	}
	s := r.session
	r.peer = bridge.Peer{
		Revision:     wire.Revision(requested),
		Capabilities: r.params.Get("capabilities").Compact(), Info: r.params.Get("clientInfo").Compact(),
	}
	if !r.peer.Revision.Known() || r.peer.Revision.Modern() {
		r.peer.Revision = wire.LatestLegacy
	}
	peer := r.peer
	s.peer.Store(&peer)
	s.introduce(peer, true)
	s.settle(cmp.Or(r.patience, ctx)) // for the servers' instructions, which can be given only now
	r.look()
	capabilities := r.capabilities()
	s.mu.Lock()
	s.declared = capabilities
	s.mu.Unlock()
	return wire.Object{}.Set("protocolVersion", wire.String(string(peer.Revision))).Set("capabilities", capabilities).
		Set("serverInfo", upstream.Identity()).Set("instructions", r.menu.Instructions).Encode(), nil
}

func (r *request) discover(ctx context.Context) (wire.Value, error) {
	r.session.settle(ctx)
	r.look()
	result := wire.Object{}.Set("supportedVersions", supportedVersions()).
		Set("capabilities", r.capabilities()).Set("instructions", r.menu.Instructions)
	return withHints(result, menu.Freshness{}), nil // servers come and go
}

func (r *request) capabilities() wire.Value {
	offers := make([]bridge.Offer, len(r.snapshot.catalogs))
	for i, catalog := range r.snapshot.catalogs {
		offers[i] = bridge.Unknown
		if catalog != nil {
			offers[i] = bridge.Offer{Capabilities: catalog.Capabilities, Modern: catalog.Revision.Modern()}
		}
	}
	return bridge.Union(offers, r.peer.Revision)
}

// list serves all of a list as one page, since many clients read no second.
func (r *request) list(ctx context.Context) (wire.Value, error) {
	if r.params.Get("cursor").Text() != "" {
		return nil, wire.Errorf(wire.CodeInvalidParams, "maitre gave no such cursor; its lists are one page")
	}
	var list wire.List
	for wire.Lists[list].Method != r.message.Method {
		list++
	}
	r.freshen(ctx, list)
	if list == wire.Tools {
		r.prepareSearch()
	}
	if !r.peer.Revision.Modern() {
		return r.listed(list), nil
	}
	r.session.gateway.warnOnce(r.menu) // a modern client may follow no changes
	freshness := r.freshness(list)
	if list == wire.Tools && len(r.menu.ListForApps()) != len(r.menu.List(list)) {
		freshness.Public = false // it depends on what the client declares
	}
	return r.listed(list).Extend(r.toModern(withHints(nil, freshness))), nil
}

// freshen takes the menu once a list is as current as a client's patience allows.
func (r *request) freshen(ctx context.Context, list wire.List) {
	s := r.session
	if !s.stateless {
		s.startOwn(r.peer)
	}
	for _, in := range s.snapshot().instances {
		in.Revalidate(list)
	}
	s.settle(ctx)
	r.look()
}

// freshness is that of the part which expires first, and public only if every part is.
func (r *request) freshness(list wire.List) menu.Freshness {
	var merged menu.Freshness
	first := true
	for _, in := range r.snapshot.instances {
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

func withHints(result wire.Object, freshness menu.Freshness) wire.Value {
	scope := "private"
	if freshness.Public {
		scope = "public"
	}
	ttl := max(0, time.Until(freshness.Expires).Milliseconds())
	return result.Set("ttlMs", wire.Int(ttl)).Set("cacheScope", wire.String(scope)).Encode()
}

func (r *request) setLevel(ctx context.Context) (wire.Value, error) {
	peer := r.peer
	if peer.LogLevel = r.params.Get("level").Text(); bridge.Severity(peer.LogLevel) < 0 {
		return nil, wire.Errorf(wire.CodeInvalidParams, "%q is not a log level; they run from debug to emergency", peer.LogLevel)
	}
	r.session.peer.Store(&peer)
	var all sync.WaitGroup
	for _, in := range r.session.snapshot().instances {
		all.Go(func() { in.RequestLogLevel(ctx, peer.LogLevel) })
	}
	all.Wait()
	return wire.EmptyObject, nil
}
