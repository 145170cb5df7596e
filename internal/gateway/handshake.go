package gateway

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// A handshake is what a legacy client and maitre have told each other (2025-11-25, Lifecycle).
type handshake struct {
	client     atomic.Pointer[bridge.Peer] // set by initialize
	declared   atomic.Pointer[wire.Value]  // the capabilities that it was told
	introduced atomic.Bool                 // to the servers of a one-client gateway
	end        sync.Once
	ended      atomic.Bool
}

// peer returns what the client said in initialize. One that skipped that gets no questions.
func (h *handshake) peer() bridge.Peer {
	if peer := h.client.Load(); peer != nil {
		return *peer
	}
	return bridge.Peer{Revision: wire.LatestLegacy}
}

func (h *handshake) hasBegun() bool { return h.client.Load() != nil }

// declaresChanges reports whether the client was told to expect a list's notification.
func (h *handshake) declaresChanges(notification string) bool {
	declared := h.declared.Load()
	for _, kind := range wire.Lists {
		if declared != nil && kind.Changed == notification && declared.Get(kind.Capability) != nil {
			return true
		}
	}
	return false
}

// initialize agrees to the client's revision, whatever the servers speak.
func initialize(ctx context.Context, r *request) (wire.Value, error) {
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
	s.handshake.client.Store(&peer)
	s.introduce(peer, true)
	s.Settle(cmp.Or(r.wait, ctx)) // for the servers' instructions, which can be given only now
	r.refresh()
	capabilities := r.snapshot.Capabilities(peer.Revision)
	s.handshake.declared.Store(&capabilities)
	return wire.Object{}.Set("protocolVersion", wire.String(string(peer.Revision))).Set("capabilities", capabilities).
		Set("serverInfo", upstream.Identity()).Set("instructions", r.menu.Instructions).Encode(), nil
}

func discover(ctx context.Context, r *request) (wire.Value, error) {
	r.session.Settle(ctx)
	r.refresh()
	result := wire.Object{}.Set("supportedVersions", supportedVersions()).
		Set("capabilities", r.snapshot.Capabilities(r.peer.Revision)).Set("instructions", r.menu.Instructions)
	return withHints(result, menu.Freshness{}), nil // servers come and go
}

func setLevel(ctx context.Context, r *request) (wire.Value, error) {
	peer := r.peer
	if peer.LogLevel = r.params.Get("level").Text(); bridge.Severity(peer.LogLevel) < 0 {
		return nil, wire.Errorf(wire.CodeInvalidParams, "%q is not a log level; they run from debug to emergency", peer.LogLevel)
	}
	r.session.handshake.client.Store(&peer)
	var all sync.WaitGroup
	for _, in := range r.session.Snapshot().Instances {
		all.Go(func() { in.RequestLogLevel(ctx, peer.LogLevel) })
	}
	all.Wait()
	return wire.EmptyObject, nil
}
