package gateway

import (
	"context"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// list serves all of a list as one page, since many clients read no second.
func (g *Gateway) list(ctx context.Context, r *request) (wire.Value, error) {
	if r.params.Get("cursor").Text() != "" {
		return nil, wire.Errorf(wire.CodeInvalidParams, "maitre gave no such cursor; its lists are one page")
	}
	var list wire.List
	for wire.Lists[list].Method != r.message.Method {
		list++
	}
	refreshList(ctx, r, list)
	if list == wire.Tools && r.menu.Provided != nil && g.options.Mode != upstream.OnDemand {
		// The ranker can use the time between a client's list and its first search.
		g.options.Search.Prepare(r.snapshot.Config, r.snapshot.Menu(wire.LatestLegacy), learnerOf(r))
	}
	if !r.peer.Revision.Modern() {
		return listed(r, list), nil
	}
	g.servers.WarnOnce(r.menu) // a modern client may follow no changes
	freshness := r.snapshot.Freshness(list)
	if list == wire.Tools && len(r.menu.ListForApps()) != len(r.menu.List(list)) {
		freshness.Public = false // it depends on what the client declares
	}
	return listed(r, list).Extend(toModern(r, withHints(nil, freshness))), nil
}

// refreshList takes the menu once a list is as current as list_wait allows.
func refreshList(ctx context.Context, r *request, list wire.List) {
	s := r.session
	if s.kind != stateless {
		s.StartSessionCopies(r.peer)
	}
	for _, in := range s.Snapshot().Instances {
		in.Revalidate(list)
	}
	s.Settle(ctx)
	r.refresh()
}

func withHints(result wire.Object, freshness menu.Freshness) wire.Value {
	scope := "private"
	if freshness.Public {
		scope = "public"
	}
	ttl := max(0, time.Until(freshness.Expires).Milliseconds())
	return result.Set("ttlMs", wire.Int(ttl)).Set("cacheScope", wire.String(scope)).Encode()
}
