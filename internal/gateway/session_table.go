package gateway

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/gateway/view"
	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A sessionTable holds the legacy sessions that HTTP requests name (2025-11-25, Transports, "Session Management").
type sessionTable struct {
	limits func() config.Limits

	mu   sync.RWMutex
	byID map[string]*tableEntry
}

// A tableEntry is a session, and when it was last used.
type tableEntry struct {
	*session
	table *sessionTable

	mu        sync.Mutex
	users     []context.Context // of the HTTP requests and streams that are open
	idleSince time.Time
	expiry    *time.Timer
}

func (t *sessionTable) all() []*tableEntry {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.Collect(maps.Values(t.byID))
}

func (t *sessionTable) count() int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return len(t.byID)
}

// add puts a new session in the table, in use.
func (t *sessionTable) add(connected context.Context, s *session) (*tableEntry, error) {
	limits := t.limits()
	if t.count() >= limits.Sessions {
		t.evictIdlest()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.byID) >= limits.Sessions {
		return nil, wire.Errorf(wire.CodeBusy, "maitre has %d sessions open; end one, or raise limits.sessions", limits.Sessions)
	}
	e := &tableEntry{session: s, table: t, users: []context.Context{connected}}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.expiry = time.AfterFunc(limits.SessionIdle, e.expireIfIdle)
	if t.byID == nil {
		t.byID = map[string]*tableEntry{}
	}
	t.byID[s.id] = e
	return e, nil
}

// use returns the session with this id, profile and user, or nil. It is not idle until done is called or connected ends.
func (t *sessionTable) use(connected context.Context, id, profile string, user *auth.Identity) *tableEntry {
	t.mu.RLock()
	e := t.byID[id]
	t.mu.RUnlock()
	if e == nil || e.Profile != profile || e.UserID != user.UserID() || e.ctx.Err() != nil {
		return nil
	}
	e.User.Store(user)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.users = append(e.users, connected)
	return e
}

// evictIdlest keeps sessions that were abandoned from shutting new clients out.
func (t *sessionTable) evictIdlest() {
	var idlest *tableEntry
	longest := view.EvictAfter
	for _, e := range t.all() {
		if idle := e.idleFor(); idle > longest {
			idlest, longest = e, idle
		}
	}
	if idlest != nil {
		idlest.end()
	}
}

func (e *tableEntry) done(connected context.Context) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.dropUsers(func(user context.Context) bool { return user == connected })
}

func (e *tableEntry) dropUsers(left func(context.Context) bool) {
	inUse := len(e.users) > 0
	e.users = slices.DeleteFunc(e.users, left)
	if inUse && len(e.users) == 0 {
		e.idleSince = time.Now()
	}
}

func (e *tableEntry) idleFor() time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	// A call that waits for an answer has no time limit, and would keep a vanished client's session for ever.
	e.dropUsers(func(user context.Context) bool { return user.Err() != nil })
	if len(e.users) > 0 {
		return 0
	}
	return time.Since(e.idleSince)
}

func (e *tableEntry) expireIfIdle() {
	left := e.table.limits().SessionIdle - e.idleFor()
	if left <= 0 {
		e.end()
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() == nil {
		e.expiry.Reset(left)
	}
}

// end takes the session out of the table, and closes it.
func (e *tableEntry) end() {
	e.table.mu.Lock()
	delete(e.table.byID, e.id)
	e.table.mu.Unlock()
	e.close()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.expiry.Stop()
}
