package gateway

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

const (
	urisPerGeneration = 1 << 15
	maxLearntURI      = 2048
)

// uriOwners remembers which server mentioned each URI that no list has. It
// keeps two generations, so that it stays bounded and forgets the oldest first.
type uriOwners struct {
	mu            sync.Mutex
	recent, older map[seenURI]string
}

// A seenURI counts for one user in one profile, since another may have other servers.
type seenURI struct{ user, profile, uri string }

func (u *uriOwners) get(uri seenURI) string {
	u.mu.Lock()
	defer u.mu.Unlock()
	if server, ok := u.recent[uri]; ok {
		return server
	}
	return u.older[uri]
}

func (u *uriOwners) set(uri seenURI, server string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.recent == nil || len(u.recent) == urisPerGeneration {
		u.older, u.recent = u.recent, map[seenURI]string{}
	}
	u.recent[uri] = server
}

func offerURIs(r *request, server, method string, result wire.Value) wire.Value {
	return r.menu.OfferURIs(server, method, result, func(uri string) string { return offerURI(r, server, uri) })
}

// offerURI returns a server's URI in a form that leads back to that server.
func offerURI(r *request, server, uri string) string {
	if !r.snapshot.Declares(server, "resources") {
		return uri // only a link: it cannot be read from this server
	}
	if _, _, listed := r.menu.Resource(uri); listed || len(uri) > maxLearntURI {
		return r.menu.OfferURI(server, uri)
	}
	owners, key := &r.session.gateway.uris, seenURI{r.session.UserID, r.session.Profile, uri}
	// A client opens a web link by itself, so that must stay as it is.
	web := strings.HasPrefix(uri, "https://") || strings.HasPrefix(uri, "http://")
	mayMove := r.session.kind == stateless && r.session.gateway.options.Replicas != nil // its next request may go where this was never seen
	if other := owners.get(key); (mayMove || other != server && r.snapshot.Instance(other) != nil) && !web {
		return r.menu.QualifyURI(server, uri)
	}
	owners.set(key, server)
	return uri
}

// findResource never tries one server after another, which would show the URI to all.
func findResource(ctx context.Context, r *request, uri string) (server, original string, err error) {
	if frame := r.frame(); frame != nil {
		return frame.findResource(ctx, r, uri)
	}
	found := r.find(ctx, func(m *menu.Menu) (ok bool) {
		if server, original, ok = m.Resource(uri); !ok {
			server, original = r.session.gateway.uris.get(seenURI{r.session.UserID, r.session.Profile, uri}), uri
		}
		return r.snapshot.Instance(server) != nil
	})
	if found {
		return server, original, nil
	}
	var candidates []string
	for _, in := range r.snapshot.Instances {
		if r.snapshot.Declares(in.Name(), "resources") {
			candidates = append(candidates, in.Name())
		}
	}
	if len(candidates) != 1 {
		return "", "", bridge.ResourceNotFound(r.peer.Revision, uri)
	}
	return candidates[0], uri, nil
}

func readResource(ctx context.Context, r *request) (wire.Value, error) {
	uri, err := r.text("uri")
	if err != nil {
		return nil, err
	}
	server, original, err := findResource(ctx, r, uri)
	if err != nil {
		return nil, err
	}
	result, err := r.forwardTo(ctx, server, "uri", wire.String(original))
	if failure, ok := errors.AsType[*wire.Error](err); ok && failure.Data.Get("uri").Is(original) {
		return nil, failure.WithData(failure.Data.With("uri", wire.String(uri)))
	}
	return result, err
}
