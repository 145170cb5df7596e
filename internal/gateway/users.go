package gateway

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// userServers holds each user's copies of the servers with instances: user.
// Its one goroutine, reap, starts with the first copy and ends with the gateway.
type userServers struct {
	reaping sync.Once

	mu   sync.RWMutex // covers byID and each account's copies; taken after a menus' lock
	byID map[string]*account
}

// An account is there only while its user has a copy. Callers who have not signed in share one.
type account struct {
	copies map[string]*userCopy // by server
	views  sync.Map             // profile → *userView
}

type userCopy struct {
	base, in *upstream.Instance
	used     atomic.Int64 // Unix nanoseconds
}

func (c *userCopy) touch() { c.used.Store(time.Now().UnixNano()) }

func (c *userCopy) idleFor() time.Duration {
	if c.in.InUse() {
		c.touch()
	}
	return time.Since(time.Unix(0, c.used.Load()))
}

// userInstance returns the user's copy of a server, and starts it if need be.
func (g *Gateway) userInstance(server string, user *auth.Identity) (*upstream.Instance, error) {
	u := &g.users
	u.mu.RLock()
	in, err := u.byID[user.UserID()].use(server, user)
	u.mu.RUnlock()
	if in != nil || err != nil {
		return in, err
	}
	u.reaping.Do(func() { go g.reap() })
	g.changeCopies(func(changed func(*account)) { in, err = g.startUserCopy(server, user, changed) })
	return in, err
}

// use returns nil unless there is a copy that sends the headers which the user's claims now call for.
func (a *account) use(server string, user *auth.Identity) (*upstream.Instance, error) {
	if a == nil || a.copies[server] == nil {
		return nil, nil
	}
	c := a.copies[server]
	if fits, err := c.in.MatchesClaims(user); !fits {
		return nil, err
	}
	c.touch()
	return c.in, nil
}

// changeCopies runs change under the lock, and then renews the menus of the accounts that it names.
func (g *Gateway) changeCopies(change func(changed func(*account))) {
	var accounts []*account
	g.users.mu.Lock()
	change(func(a *account) { accounts = append(accounts, a) })
	g.users.mu.Unlock()
	for _, a := range accounts {
		g.dropViews(a)
	}
}

func (g *Gateway) startUserCopy(server string, user *auth.Identity, changed func(*account)) (*upstream.Instance, error) {
	u := &g.users
	a := u.byID[user.UserID()]
	if in, err := a.use(server, user); in != nil || err != nil {
		return in, err
	}
	if a == nil {
		a = &account{copies: map[string]*userCopy{}}
	}
	changed(a)
	if outdated := a.copies[server]; outdated != nil {
		g.pool.Release(outdated.in)
		delete(a.copies, server)
	}
	base := g.baseOf(server)
	if base == nil {
		return nil, errLeftConfig(server)
	} else if !base.PerUser() {
		return nil, &upstream.Failure{Server: server, Reason: "its config has just changed; try again"}
	}
	start := func() (*upstream.Instance, error) {
		return g.pool.Copy(base, upstream.Owner{User: user}, func(*upstream.Instance) { g.dropViews(a) })
	}
	in, err := start()
	if full, ok := errors.AsType[*upstream.FullError](err); ok && g.evictUserCopy(full.Processes, changed) {
		in, err = start()
	}
	if err != nil {
		return nil, err
	}
	a.copies[server] = &userCopy{base: base, in: in}
	a.copies[server].touch()
	if u.byID == nil {
		u.byID = map[string]*account{}
	}
	u.byID[user.UserID()] = a
	return in, nil
}

func (g *Gateway) copiesOf(userID string) (copies []*upstream.Instance) {
	g.users.mu.RLock()
	defer g.users.mu.RUnlock()
	if a := g.users.byID[userID]; a != nil {
		for _, c := range a.copies {
			copies = append(copies, c.in)
		}
	}
	return copies
}

func (g *Gateway) baseOf(server string) *upstream.Instance {
	instances := g.pool.Instances()
	if i := slices.IndexFunc(instances, func(in *upstream.Instance) bool { return in.Name() == server }); i >= 0 {
		return instances[i]
	}
	return nil
}

// evictUserCopy keeps users who have left from shutting others out. The lock is held.
func (g *Gateway) evictUserCopy(ofProcesses bool, changed func(*account)) bool {
	var owner *account
	var idlest string
	longest := evictAfter
	for _, a := range g.users.byID {
		for server, c := range a.copies {
			if idle := c.idleFor(); idle > longest && (!ofProcesses || !c.in.IsRemote()) {
				owner, idlest, longest = a, server, idle
			}
		}
	}
	if owner != nil {
		g.pool.Release(owner.copies[idlest].in)
		delete(owner.copies, idlest)
		changed(owner)
	}
	return owner != nil
}

// renewUserCopies ends the copies of servers that a reload has replaced, or carries their subscriptions on.
func (g *Gateway) renewUserCopies() {
	g.changeCopies(func(changed func(*account)) {
		for _, a := range g.users.byID {
			for server, c := range a.copies {
				if base := g.baseOf(server); base != c.base {
					if c.base, c.in = base, g.pool.Renew(c.in, base); c.in == nil {
						delete(a.copies, server)
					}
					changed(a)
				}
			}
		}
	})
}

// reap stops the copies that are idle. A connection stays while its user's
// client is listening, since that would be told that the server's tools have gone.
func (g *Gateway) reap() {
	const sweepsPerLimit = 4
	for {
		select {
		case <-time.After(min(g.limits().UserIdle/sweepsPerLimit, 10*time.Second)):
		case <-g.ctx.Done():
			return
		}
		listening, limit := g.announcer.users(), g.limits().UserIdle
		g.changeCopies(func(changed func(*account)) {
			for id, a := range g.users.byID {
				for server, c := range a.copies {
					if c.idleFor() > limit && (!listening[id] || !c.in.IsRemote()) {
						g.pool.Release(c.in)
						delete(a.copies, server)
						changed(a)
					}
				}
				if len(a.copies) == 0 {
					delete(g.users.byID, id)
				}
			}
		})
	}
}

func (a *announcer) users() map[string]bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	users := map[string]bool{}
	for f := range a.followers {
		users[f.session.userID] = true
	}
	return users
}
