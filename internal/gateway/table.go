package gateway

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// evictAfter is how long a session must have been idle to make room for a new one.
const evictAfter = time.Minute

// sessionTable holds the legacy sessions that HTTP requests name.
type sessionTable struct {
	mu   sync.RWMutex
	byID map[string]*session
}

// idleness says when a session was last used. The session's lock covers it.
type idleness struct {
	users []context.Context // of the HTTP requests and streams that are open
	since time.Time
	timer *time.Timer
}

func (t *sessionTable) all() []*session {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.Collect(maps.Values(t.byID))
}

func (t *sessionTable) count() int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return len(t.byID)
}

// use returns the session with this id, profile and user, or nil. It is not idle until done is called or connected ends.
func (t *sessionTable) use(connected context.Context, id, profile string, user *auth.Identity) *session {
	t.mu.RLock()
	s := t.byID[id]
	t.mu.RUnlock()
	if s == nil || s.profile != profile || s.userID != user.UserID() {
		return nil
	}
	s.user.Store(user)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.idle.users = append(s.idle.users, connected)
	return s
}

func (s *session) done(connected context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle.drop(func(user context.Context) bool { return user == connected })
}

func (i *idleness) drop(left func(context.Context) bool) {
	if len(i.users) == 0 {
		return
	}
	if i.users = slices.DeleteFunc(i.users, left); len(i.users) == 0 {
		i.since = time.Now()
	}
}

func (s *session) idleFor() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A call that waits for an answer has no time limit, and would keep a vanished client's session for ever.
	if s.idle.drop(func(user context.Context) bool { return user.Err() != nil }); len(s.idle.users) > 0 {
		return 0
	}
	return time.Since(s.idle.since)
}

// openSession adds a session to the table, in use.
func (g *Gateway) openSession(connected context.Context, profile string, user *auth.Identity) (*session, error) {
	if g.isDraining() {
		return nil, errDraining
	}
	t, limits := &g.sessions, g.limits()
	if t.count() >= limits.Sessions {
		t.evictIdlest()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.byID) >= limits.Sessions {
		return nil, wire.Errorf(wire.CodeBusy, "maitre has %d sessions open; end one, or raise limits.sessions", limits.Sessions)
	}
	s := g.newSession(profile)
	s.id = g.options.Replicas.Tag(rand.Text())
	s.belongTo(user)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = idleness{users: []context.Context{connected}, timer: time.AfterFunc(limits.SessionIdle, s.expireIfIdle)}
	if t.byID == nil {
		t.byID = map[string]*session{}
	}
	t.byID[s.id] = s
	return s, nil
}

func (s *session) expireIfIdle() {
	if left := s.gateway.limits().SessionIdle - s.idleFor(); left > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.closed {
			s.idle.timer.Reset(left)
		}
		return
	}
	s.end()
}

// end closes a session of the table.
func (s *session) end() {
	t := &s.gateway.sessions
	t.mu.Lock()
	delete(t.byID, s.id)
	t.mu.Unlock()
	s.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle.timer.Stop()
}

// evictIdlest keeps sessions that were abandoned from shutting new clients out.
func (t *sessionTable) evictIdlest() {
	var idlest *session
	longest := evictAfter
	for _, s := range t.all() {
		if idle := s.idleFor(); idle > longest {
			idlest, longest = s, idle
		}
	}
	if idlest != nil {
		idlest.end()
	}
}
