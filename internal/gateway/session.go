package gateway

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/maitre-mcp/maitre/internal/gateway/view"
	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

var errSessionEnded = view.ErrClosed

// A sessionKind says how a client reaches the gateway.
type sessionKind uint8

const (
	overStdio sessionKind = iota
	overHTTP              // a legacy session, which is in the session table
	stateless             // a single modern HTTP request, since nothing ties two of those together
	inProcess             // a Local
)

// A session is one client. It has no lock: each of its parts has its own.
type session struct {
	view.View
	gateway *Gateway
	kind    sessionKind
	id      string // set if it is in the session table
	label   uint64 // stands for it in the call log, where its id must not be

	ctx     context.Context
	cancel  context.CancelCauseFunc
	holders atomic.Int32 // of a stateless session: its request, and its parked call

	handshake handshake
	stream    stream
	requests  openRequests
	questions questions
	watches   watches
	tasks     taskTable
	searches  searches
}

func (g *Gateway) newSession(kind sessionKind, profile string, user *auth.Identity) *session {
	s := &session{gateway: g, kind: kind, label: rand.Uint64()}
	s.Servers, s.Client, s.Profile, s.UserID = g.servers, s, profile, user.UserID()
	s.User.Store(user)
	s.tasks.owner = s
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	return s
}

// introduce tells the servers of a one-client gateway who that client is.
func (s *session) introduce(peer bridge.Peer, again bool) {
	if s.gateway.options.Mode == upstream.OneClient && (again || !s.handshake.introduced.Load()) {
		s.handshake.introduced.Store(true)
		s.Servers.SetClient(s, peer)
	}
}

// endHandshake lets messages flow to a legacy client.
func (s *session) endHandshake() {
	s.handshake.end.Do(func() {
		s.watches.add(s.Follow(wire.LatestLegacy, s.tellListChanged))
		s.handshake.ended.Store(true)
	})
}

func (s *session) tellListChanged(notification string) {
	if s.handshake.declaresChanges(notification) {
		_ = s.stream.Send(&wire.Message{Method: notification}) // a client that is not reading lists again when it is back
	}
}

// release lets go of a stateless session, which ends with its last holder.
func (s *session) release() {
	if s.kind == stateless && s.holders.Add(-1) == 0 {
		s.close()
	}
}

// close cancels the session's open calls and frees all that it held.
func (s *session) close() {
	if !s.requests.close(errSessionEnded) {
		return
	}
	s.cancel(errSessionEnded)
	s.Close()
	if s.kind != stateless {
		s.stream.close()
		s.Forget()
		go s.watches.close() // unsubscribing may wait for a server
	}
}

// openRequests are those of a session that are being served.
type openRequests struct {
	mu     sync.Mutex
	list   []*request
	closed bool
}

// add makes the request cancellable, unless limit others are open or the session has ended.
func (o *openRequests) add(parent context.Context, r *request, limit int) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.closed:
		return errSessionEnded
	case len(o.list) >= limit:
		return wire.Errorf(wire.CodeBusy, "this session has %d requests open; wait for one, or raise limits.open_requests", limit)
	}
	o.list = append(o.list, r)
	r.ctx, r.cancel = context.WithCancelCause(parent)
	return nil
}

func (o *openRequests) remove(r *request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	last := len(o.list) - 1
	o.list[slices.Index(o.list, r)] = o.list[last]
	o.list = slices.Delete(o.list, last, last+1)
}

// cancel does nothing if two open requests have the id: some clients
// share a session between conversations, and the other's must go on.
func (o *openRequests) cancel(id wire.Value, cause error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	named := slices.DeleteFunc(slices.Clone(o.list), func(r *request) bool {
		return string(r.message.ID) != string(id) && (!id.IsString() || !r.message.ID.Is(id.Text()))
	})
	if len(named) == 1 {
		named[0].cancel(cause)
	}
}

// cancelAll cancels those that are open now.
func (o *openRequests) cancelAll(cause error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, r := range o.list {
		r.cancel(cause)
	}
}

// close is cancelAll, after which none is added. It reports whether it was the first.
func (o *openRequests) close(cause error) bool {
	o.mu.Lock()
	first := !o.closed
	o.closed = true
	o.mu.Unlock()
	o.cancelAll(cause)
	return first
}
