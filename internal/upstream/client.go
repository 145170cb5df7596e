package upstream

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A Sample is the sampling/createMessage request of a server that has sampling: MODEL.
type Sample struct {
	Server, Model string
	User          *auth.Identity // whose copy of the server asks; nil for one that is shared
	Params        wire.Value
}

// A Sampler has a model answer a Sample.
type Sampler func(context.Context, Sample) (wire.Value, error)

// A downstream is the client, or the clients, that a server is run for.
type downstream struct {
	client Channel // nil if clients share the server
	peer   bridge.Peer
}

// anyClient stands for clients that are not known yet.
var anyClient = downstream{peer: bridge.Peer{Revision: wire.LatestLegacy, Capabilities: bridge.Everything}}

func (d *downstream) name() string {
	if d == nil || d.client == nil {
		return ""
	}
	return d.peer.Info.Get("name").Text()
}

// A clientRole is maitre as one server's client: the capabilities that it declares, and
// the roots and sampling that it supplies from the config in place of a real client.
type clientRole struct {
	*settings
	sampler Sampler
	user    *auth.Identity // nil unless the server is a copy for someone who has signed in
	serving atomic.Pointer[downstream]
}

// serve sets the downstream, and reports whether it is the first.
func (r *clientRole) serve(d downstream) bool {
	if !d.peer.Info.IsObject() || d.client == nil {
		d.peer.Info = Identity()
	}
	d.peer.LogLevel = ""
	return r.serving.Swap(&d) == nil
}

func (r *clientRole) downstream() downstream {
	if d := r.serving.Load(); d != nil {
		return *d
	}
	return downstream{}
}

// legacyCapabilities is what a legacy server is told, once, in initialize. A modern client
// may declare something else with each request, so it stands for any client.
func (r *clientRole) legacyCapabilities() wire.Value {
	if peer := r.downstream().peer; !peer.Revision.Modern() {
		return r.withConfigured(peer.CapabilitiesFor(false))
	}
	return r.withConfigured(bridge.Everything)
}

// withConfigured adds to a client's capabilities those that the config supplies.
func (r *clientRole) withConfigured(capabilities wire.Value) wire.Value {
	if r.samples() {
		capabilities = capabilities.With("sampling", wire.Value(`{"tools":{}}`)).WithPath([]string{"tasks", "requests", "sampling"}, nil)
	}
	if r.server().Roots != nil && !capabilities.Get("roots").IsSet() {
		capabilities = capabilities.With("roots", wire.EmptyObject)
	}
	return capabilities
}

// describe adds what every request to a modern server must carry in _meta (MCP 2026-07-28, basic/index).
func (r *clientRole) describe(meta wire.Object, revision wire.Revision, peer bridge.Peer) wire.Object {
	if peer.Revision == "" {
		peer = r.downstream().peer
	}
	if !peer.Info.IsObject() {
		peer.Info = Identity()
	}
	meta = meta.Set(wire.MetaVersion, wire.String(string(revision))).
		Set(wire.MetaCapabilities, r.withConfigured(peer.CapabilitiesFor(true))).
		Set(wire.MetaClientInfo, peer.Info)
	if peer.LogLevel != "" {
		meta = meta.Set(wire.MetaLogLevel, wire.String(peer.LogLevel))
	}
	return meta
}

// samples reports whether the server's sampling is answered here, and never by a client.
func (r *clientRole) samples() bool { return r.sampler != nil && r.server().Sampling != "" }

func (r *clientRole) sample(ctx context.Context, q Question) (wire.Value, error) {
	return r.sampler(ctx, Sample{Server: r.Name(), Model: r.server().Sampling, User: r.user, Params: q.Params})
}

// confineRoots holds a client's roots to those that the config allows, and passes other answers on.
// Where that leaves none, the config's stand in: a server that is given no roots falls back on its defaults.
func (r *clientRole) confineRoots(method string, answer wire.Value, err error) (wire.Value, error) {
	allowed := r.server().Roots
	if method != wire.RootsList || allowed == nil && !errors.Is(err, errNobody) && !errors.Is(err, ErrNoChannel) {
		return answer, err
	}
	if roots := intersectRoots(answer.Get("roots").Items(), allowed); err == nil && len(roots) > 0 {
		return answer.With("roots", wire.Array(roots...)), nil
	}
	roots := make([]wire.Value, len(allowed))
	for i, uri := range allowed {
		roots[i] = rootAt(uri)
	}
	return wire.EmptyObject.With("roots", wire.Array(roots...)), nil
}
