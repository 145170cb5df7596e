package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"

	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// A request is one of a client's requests while it is being served.
type request struct {
	session *session
	message *wire.Message
	params  wire.Object
	meta    wire.Value
	peer    bridge.Peer
	header  http.Header    // nil off HTTP
	user    *auth.Identity // as its own token or key says; nil if nobody signed in
	out     sink           // for what belongs to this request, ahead of its reply
	turn    *turn          // set for a call on a stream that has an order
	run     *run           // set for a call that a script makes
	frame   *Frame         // set for a request of a widget that maitre shows

	ctx      context.Context
	cancel   context.CancelCauseFunc
	patience context.Context // if set, an initialize waits for servers no longer than it lasts

	// The goroutine that serves it has these to itself.
	channel  upstream.Channel // the request itself, or the parked call that it began
	snapshot *snapshot
	menu     *menu.Menu
	extra    wire.Object          // of the server's reply
	holds    []*upstream.Instance // the servers that it has reached
}

// routingKeys decide where a request goes and what it may set. If one is
// repeated, maitre and the server could each believe a different value.
var routingKeys = []string{"name", "uri", "arguments", "_meta", "ref", "taskId", "task", "requestState", "inputResponses"}

// accept checks and admits a request, which must then be served.
func (s *session) accept(parent context.Context, m *wire.Message, out sink, from *sender) (*request, error) {
	r, err := s.newRequest(m, out, from)
	if err == nil && s.stateless {
		err = r.checkHeaders()
	}
	if err == nil {
		err = r.admit(parent)
	}
	return r, err
}

// newRequest reads what a request says of its client, and refuses one that cannot be served.
func (s *session) newRequest(m *wire.Message, out sink, from *sender) (*request, error) {
	r := &request{session: s, message: m, params: m.Params.Object(), user: s.user.Load(), out: out}
	if from != nil {
		r.header, r.user = from.header, from.user
	}
	r.channel = r
	if key, ambiguous := r.params.Ambiguous(routingKeys...); ambiguous {
		return nil, wire.Errorf(wire.CodeInvalidParams, "params must have %q at most once, in that letter case", key)
	}
	if r.meta = r.params.Get("_meta"); r.meta.IsSet() && !r.meta.IsObject() {
		return nil, wire.Errorf(wire.CodeInvalidParams, "_meta must be an object")
	}
	if !s.stateless && m.Method != wire.Discover && r.meta.Get(wire.MetaVersion) == nil {
		r.peer = s.legacyPeer()
		return r, nil
	}
	var err error
	r.peer, err = modernPeer(r.meta.AppendMembers(make(wire.Object, 0, 8)))
	return r, err
}

func modernPeer(meta wire.Object) (bridge.Peer, error) {
	version := meta.Get(wire.MetaVersion)
	peer := bridge.Peer{
		Revision: wire.Revision(version.Text()), Capabilities: meta.Get(wire.MetaCapabilities),
		Info: meta.Get(wire.MetaClientInfo), LogLevel: meta.Get(wire.MetaLogLevel).Text(),
	}
	switch {
	case !version.IsString():
		return peer, wire.Errorf(wire.CodeInvalidParams, "_meta needs the revision as %q", wire.MetaVersion)
	case peer.Revision != wire.Latest:
		return peer, unsupportedVersion(version)
	case !peer.Capabilities.IsObject():
		return peer, wire.Errorf(wire.CodeInvalidParams, "_meta needs an object as %q", wire.MetaCapabilities)
	case meta.Get(wire.MetaLogLevel).IsSet() && bridge.Severity(peer.LogLevel) < 0:
		return peer, wire.Errorf(wire.CodeInvalidParams, "%q is not a log level", peer.LogLevel)
	}
	return peer, nil
}

func supportedVersions() wire.Value {
	versions := make([]wire.Value, len(wire.Revisions))
	for i, revision := range wire.Revisions {
		versions[i] = wire.String(string(revision))
	}
	return wire.Array(versions...)
}

func unsupportedVersion(requested wire.Value) error {
	return wire.Errorf(wire.CodeUnsupportedVersion,
		"revision %q cannot be used here; send %s, or open an older one with initialize", requested.Text(), wire.Latest).
		WithData(wire.Object{}.Set("supported", supportedVersions()).Set("requested", requested).Encode())
}

// admit counts the request against the limits and makes it cancellable. Unless it fails, serve must follow.
func (r *request) admit(parent context.Context) error {
	s, g := r.session, r.session.gateway
	limits := g.limits()
	if g.isDraining() && !r.resumesParkedCall() {
		return errDraining
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return errSessionEnded
	case s.id != "" && len(s.requests) >= limits.OpenRequests:
		return wire.Errorf(wire.CodeBusy, "this session has %d requests open; wait for one, or raise limits.open_requests", limits.OpenRequests)
	case g.open.Add(1) > int64(limits.AllRequests):
		g.open.Add(-1)
		return wire.Errorf(wire.CodeBusy, "maitre has %d requests open; try again shortly, or raise limits.all_requests", limits.AllRequests)
	}
	if r.message.Method != wire.Listen {
		g.calls.Add(1)
	}
	s.requests = append(s.requests, r)
	r.ctx, r.cancel = context.WithCancelCause(parent)
	return nil
}

// serve answers an admitted request. It hands deliver the reply, or nil if the
// client cancelled, and the request counts as open until deliver returns.
func (r *request) serve(deliver func(*wire.Message)) {
	defer r.leave()
	r.turn.await(r.ctx)
	result, err := r.dispatch()
	r.turn.end()
	switch {
	case r.ctx.Err() != nil:
		deliver(nil)
	case err != nil:
		deliver(wire.Failure(r.message.ID, err))
	default:
		deliver(&wire.Message{ID: r.message.ID, Result: result, Extra: r.extra})
	}
}

func (r *request) leave() {
	s, g := r.session, r.session.gateway
	s.mu.Lock()
	last := len(s.requests) - 1
	s.requests[slices.Index(s.requests, r)] = s.requests[last]
	s.requests = slices.Delete(s.requests, last, last+1)
	s.mu.Unlock()
	g.open.Add(-1)
	if r.message.Method != wire.Listen {
		g.calls.Add(-1)
	}
}

// recovered turns a bug into one failed request: the process serves others too.
func (r *request) recovered(err *error) {
	if cause := recover(); cause != nil {
		r.session.gateway.options.Logger.Error(fmt.Sprintf("bug in %s: %v\n%s", r.message.Method, cause, debug.Stack()))
		*err = errors.New("maitre has a bug that ended this request; its log has the details")
	}
}

// Notify implements upstream.Channel.
func (r *request) Notify(server, method string, params wire.Value) {
	peer := r.peer
	if !peer.Revision.Modern() {
		peer = r.session.legacyPeer() // its log level may have changed since
	}
	if method == wire.Progress {
		token := r.meta.Get(wire.MetaProgressToken)
		if !token.IsSet() {
			return
		}
		params = params.With(wire.MetaProgressToken, token)
	}
	r.session.notifyOn(r.out, peer, server, method, params)
}

// Ask implements upstream.Channel. A modern client is asked only through a parked call.
func (r *request) Ask(ctx context.Context, q upstream.Question) (wire.Value, error) {
	r.turn.end()
	if !r.peer.Revision.Modern() {
		return r.session.askOn(ctx, r.out, r.ctx.Done(), q)
	}
	if err := r.peer.CanAnswer(q.Method, q.Params); err != nil {
		return nil, err
	}
	return nil, upstream.ErrNoChannel
}
