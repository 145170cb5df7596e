package view

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// EvictAfter is how long a user's copy, or a session, must have been idle to make room for a new one.
const EvictAfter = time.Minute

// copies holds the instances that serve one user, or one session, alone.
type copies struct {
	ctx       context.Context
	pool      *upstream.Pool
	announcer *announcer
	reaping   sync.Once

	mu     sync.RWMutex // covers owners and each one's copies; taken after a cache's lock
	owners map[ownerKey]*owner
}

// An ownerKey names a session, or else a user. Callers who have not signed in count as one user.
type ownerKey struct {
	session *View
	user    string
}

// An owner is a user or a session that has a copy.
type owner struct {
	copies    map[string]*serverCopy // by server
	snapshots caches
}

type serverCopy struct {
	base, in *upstream.Instance
	used     atomic.Int64 // Unix nanoseconds
}

func (c *serverCopy) touch() { c.used.Store(time.Now().UnixNano()) }

func (c *serverCopy) idleFor() time.Duration {
	if c.in.InUse() {
		c.touch()
	}
	return time.Since(time.Unix(0, c.used.Load()))
}

func (cs *copies) owner(key ownerKey) *owner {
	cs.mu.RLock()
	defer cs.mu.RUnlock()
	return cs.owners[key]
}

// substitute returns instances with the owner's copies in their places.
func (cs *copies) substitute(o *owner, instances []*upstream.Instance) []*upstream.Instance {
	instances = slices.Clone(instances)
	cs.mu.RLock()
	defer cs.mu.RUnlock()
	for i, base := range instances {
		if c := o.copies[base.Name()]; c != nil && c.base == base {
			instances[i] = c.in
		}
	}
	return instances
}

// get returns the owner's copy of a server, and starts it if need be.
func (cs *copies) get(key ownerKey, server string, who upstream.Owner) (in *upstream.Instance, err error) {
	cs.mu.RLock()
	in, err = cs.owners[key].use(server, who.User)
	cs.mu.RUnlock()
	if in != nil || err != nil {
		return in, err
	}
	if key.session == nil {
		cs.reaping.Do(func() { go cs.reap() })
	}
	cs.change(func(changed func(*owner)) { in, err = cs.start(key, server, who, changed) })
	return in, err
}

// use returns nil unless there is a copy that sends the headers which the user's claims now call for.
func (o *owner) use(server string, user *auth.Identity) (*upstream.Instance, error) {
	if o == nil || o.copies[server] == nil {
		return nil, nil
	}
	c := o.copies[server]
	if fits, err := c.in.MatchesClaims(user); !fits {
		return nil, err
	}
	c.touch()
	return c.in, nil
}

// change runs edit under the lock, and then renews the menus of the owners that it names.
func (cs *copies) change(edit func(changed func(*owner))) {
	var owners []*owner
	cs.mu.Lock()
	edit(func(o *owner) { owners = append(owners, o) })
	cs.mu.Unlock()
	for _, o := range owners {
		cs.invalidate(o)
	}
}

func (cs *copies) invalidate(o *owner) {
	o.snapshots.drop()
	cs.announcer.wake()
}

// start needs the lock held.
func (cs *copies) start(key ownerKey, server string, who upstream.Owner, changed func(*owner)) (*upstream.Instance, error) {
	o := cs.owners[key]
	if in, err := o.use(server, who.User); in != nil || err != nil {
		return in, err
	}
	base := cs.baseOf(server)
	switch {
	case key.session != nil && key.session.closed.Load():
		return nil, ErrClosed
	case base == nil:
		return nil, LeftConfig(server)
	case key.session == nil && !base.PerUser(), key.session != nil && !base.PerSession():
		return nil, &upstream.Failure{Server: server, Reason: "its config has just changed; try again"}
	case o == nil:
		o = &owner{copies: map[string]*serverCopy{}}
	}
	changed(o)
	cs.release(o, server) // one for other claims
	start := func() (*upstream.Instance, error) {
		return cs.pool.Copy(base, who, func(*upstream.Instance) { cs.invalidate(o) })
	}
	in, err := start()
	if full, ok := errors.AsType[*upstream.FullError](err); ok && cs.evict(full.Processes, changed) {
		in, err = start()
	}
	if err != nil {
		return nil, err
	}
	cs.owners[key], o.copies[server] = o, &serverCopy{base: base, in: in}
	o.copies[server].touch()
	return in, nil
}

// release needs the lock held.
func (cs *copies) release(o *owner, server string) {
	if c := o.copies[server]; c != nil {
		cs.pool.Release(c.in)
		delete(o.copies, server)
	}
}

// releaseAll stops the copies of an owner that has gone.
func (cs *copies) releaseAll(key ownerKey) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if o := cs.owners[key]; o != nil {
		for server := range o.copies {
			cs.release(o, server)
		}
		delete(cs.owners, key)
	}
}

func (cs *copies) baseOf(server string) *upstream.Instance {
	instances := cs.pool.Instances()
	if i := slices.IndexFunc(instances, func(in *upstream.Instance) bool { return in.Name() == server }); i >= 0 {
		return instances[i]
	}
	return nil
}

// evict keeps users who have left from shutting others out. It needs the lock held.
func (cs *copies) evict(onlyProcesses bool, changed func(*owner)) bool {
	var idlestOwner *owner
	idlest, longest := "", EvictAfter
	for key, o := range cs.owners {
		for server, c := range o.copies {
			if idle := c.idleFor(); key.session == nil && idle > longest && (!onlyProcesses || !c.in.IsRemote()) {
				idlestOwner, idlest, longest = o, server, idle
			}
		}
	}
	if idlestOwner != nil {
		cs.release(idlestOwner, idlest)
		changed(idlestOwner)
	}
	return idlestOwner != nil
}

// renew ends the copies of servers that a reload has replaced, or carries their subscriptions on.
func (cs *copies) renew() {
	cs.change(func(changed func(*owner)) {
		for _, o := range cs.owners {
			for server, c := range o.copies {
				if base := cs.baseOf(server); base != c.base {
					c.base, c.in = base, cs.pool.Renew(c.in, base)
					changed(o)
				}
				if c.in == nil {
					delete(o.copies, server)
				}
			}
		}
	})
}

// reap stops users' copies that are idle; a session's end with it. A connection stays while
// its user's client is listening, since that would be told that the server's tools have gone.
func (cs *copies) reap() {
	const sweepsPerLimit = 4
	limit := func() time.Duration {
		cfg, _ := cs.pool.Current()
		return cfg.Limits.UserIdle
	}
	for {
		select {
		case <-time.After(min(limit()/sweepsPerLimit, 10*time.Second)):
		case <-cs.ctx.Done():
			return
		}
		listening, limit := cs.announcer.users(), limit()
		cs.change(func(changed func(*owner)) {
			for key, o := range cs.owners {
				for server, c := range o.copies {
					if key.session == nil && c.idleFor() > limit && (!listening[key.user] || !c.in.IsRemote()) {
						cs.release(o, server)
						changed(o)
					}
				}
				if len(o.copies) == 0 {
					delete(cs.owners, key)
				}
			}
		})
	}
}
