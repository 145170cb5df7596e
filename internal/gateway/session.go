package gateway

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// maxBacklog is how many messages wait for a client that has no stream open.
const maxBacklog = 64

var errSessionEnded = errors.New("the client has gone")

// A sink takes messages for a client without blocking.
type sink interface {
	Send(*wire.Message) error
}

// A session is one client: a stdio connection, a legacy HTTP session, or a
// single modern HTTP request, since nothing ties two of those together.
type session struct {
	gateway   *Gateway
	id        string // set if it is in the session table
	label     uint64 // stands for it in the call log, where its id must not be
	profile   string
	userID    string                        // whose it is; empty if nobody signed in
	user      atomic.Pointer[auth.Identity] // as their latest token or key says
	local     *LocalOptions                 // set for a client inside this process
	rehearsed *snapshot                     // if set, all that it ever sees
	stateless bool                          // a modern HTTP request

	ctx     context.Context
	cancel  context.CancelCauseFunc
	holders atomic.Int32 // of a stateless session: its request, and its parked call

	peer       atomic.Pointer[bridge.Peer] // set by initialize
	introduced atomic.Bool
	begin      sync.Once
	begun      chan struct{} // closed once the legacy handshake is over
	private    privateServers
	line       line
	crew       crew
	searches   searches
	opening    atomic.Pointer[opening] // the last initialize that came on a shared stream

	mu            sync.Mutex // covers all below; never held while calling a server
	closed        bool
	stream        sink // for messages that belong to no request
	backlog       []*wire.Message
	declared      wire.Value // the capabilities that it was told
	requests      []*request
	asks          map[string]*ask
	lastAsk       int64
	subscriptions map[string]func()
	tasks         sessionTasks
	cleanups      []func()
	idle          idleness
}

func (g *Gateway) newSession(profile string) *session {
	s := &session{gateway: g, label: rand.Uint64(), profile: profile, begun: make(chan struct{})}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	return s
}

// belongTo must come before any other use.
func (s *session) belongTo(user *auth.Identity) {
	s.userID = user.UserID()
	s.user.Store(user)
}

// legacyPeer returns what the client said in initialize. One that skipped that gets no questions.
func (s *session) legacyPeer() bridge.Peer {
	if peer := s.peer.Load(); peer != nil {
		return *peer
	}
	return bridge.Peer{Revision: wire.LatestLegacy}
}

// introduce tells the servers of a one-client gateway who that client is.
func (s *session) introduce(peer bridge.Peer, again bool) {
	if s.gateway.options.Mode == upstream.OneClient && (again || !s.introduced.Load()) {
		s.introduced.Store(true)
		s.gateway.pool.Introduce(s, peer)
	}
}

// endHandshake lets messages flow to a legacy client.
func (s *session) endHandshake() {
	s.begin.Do(func() {
		s.onClose(s.follow(wire.LatestLegacy, s.tellListChanged))
		close(s.begun)
	})
}

func (s *session) tellListChanged(notification string) {
	s.mu.Lock()
	declared := s.declared
	s.mu.Unlock()
	for _, kind := range wire.Lists {
		if kind.Changed == notification && declared.Get(kind.Capability) != nil {
			_ = s.Send(&wire.Message{Method: notification}) // a client that is not reading lists again when it is back
			return
		}
	}
}

func (s *session) onClose(cleanup func()) {
	s.mu.Lock()
	closed := s.closed
	if !closed {
		s.cleanups = append(s.cleanups, cleanup)
	}
	s.mu.Unlock()
	if closed {
		cleanup()
	}
}

// release lets go of a stateless session, which ends with its last holder.
func (s *session) release() {
	if s.stateless && s.holders.Add(-1) == 0 {
		s.close()
	}
}

// close cancels the session's open calls and frees all that it held.
func (s *session) close() {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return
	}
	s.closed = true
	cleanups := s.cleanups
	for _, unsubscribe := range s.subscriptions {
		cleanups = append(cleanups, unsubscribe)
	}
	for _, r := range s.requests {
		r.cancel(errSessionEnded)
	}
	s.cleanups, s.subscriptions, s.backlog = nil, nil, nil
	s.mu.Unlock()

	s.cancel(errSessionEnded)
	s.releaseOwn()
	if s.stateless {
		return
	}
	s.crew.dismiss()
	for _, in := range slices.Concat(s.gateway.pool.Instances(), s.gateway.copiesOf(s.userID)) {
		in.Forget(s)
	}
	go func() { // unsubscribing may wait for a server
		for _, cleanup := range cleanups {
			cleanup()
		}
	}()
}

// Send writes on the session's own stream, or keeps the message until there is one.
func (s *session) Send(m *wire.Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return errSessionEnded
	case s.stream != nil:
		return s.stream.Send(m)
	case len(s.backlog) == maxBacklog:
		return upstream.ErrNoChannel
	}
	for _, waiting := range s.backlog {
		if m.Params == nil && m.ID == nil && waiting.Method == m.Method {
			return nil // one word that a list changed is enough
		}
	}
	s.backlog = append(s.backlog, m)
	return nil
}

// attach makes out the session's own stream, until the returned function is called.
func (s *session) attach(out sink) (detach func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.backlog {
		_ = out.Send(m) // a stream that fails is about to be detached
	}
	s.stream, s.backlog = out, nil
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.stream == out {
			s.stream = nil
		}
	}
}
