package gateway

import (
	"bytes"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// A follower is a legacy session or a modern listen that is told when its lists change.
type follower struct {
	session  *session
	revision wire.Revision
	tell     func(notification string)
	seen     *menu.Menu // the announcer's alone, once it follows
}

type announcer struct {
	wake chan struct{}

	mu        sync.Mutex
	followers map[*follower]struct{}
	warned    map[string]bool
	repeats   []repeat
}

// A repeat is a server's word that a list changed, passed on although the list looks the same.
type repeat struct {
	from         *upstream.Instance
	notification string
}

func (a *announcer) repeat(from *upstream.Instance, list wire.List) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.repeats = append(a.repeats, repeat{from, wire.Lists[list].Changed})
	a.poke()
}

func (a *announcer) poke() {
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

// follow tells the session of changes from now until the returned function is called.
func (s *session) follow(revision wire.Revision, tell func(notification string)) (stop func()) {
	a, from := &s.gateway.announcer, s.snapshot()
	f := &follower{session: s, revision: revision, tell: tell}
	f.seen = from.menu(f.revision)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.followers == nil {
		a.followers = map[*follower]struct{}{}
	}
	a.followers[f] = struct{}{}
	if !from.isCurrent() || s.gateway.options.Mode == upstream.OneClient {
		a.poke()
	}
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.followers, f)
	}
}

// announce tells each follower which of its lists changed. Changes that come close together are told as one.
func (g *Gateway) announce() {
	for {
		select {
		case <-g.announcer.wake:
			g.announceOnce()
		case <-g.ctx.Done():
			return
		}
	}
}

func (g *Gateway) announceOnce() {
	defer func() { // the process serves others too
		if cause := recover(); cause != nil {
			g.options.Logger.Error(fmt.Sprintf("bug in announcing a change: %v\n%s", cause, debug.Stack()))
		}
	}()
	a := &g.announcer
	if g.options.Mode == upstream.ManyClients {
		g.warnOnce(g.snapshot(g.options.Profile).menu(wire.LatestLegacy))
	}
	a.mu.Lock()
	followers, repeats := slices.Collect(maps.Keys(a.followers)), a.repeats
	a.repeats = nil
	a.mu.Unlock()
	compared := map[[2]*menu.Menu][]string{}
	for _, f := range followers {
		current := f.session.snapshot()
		pair := [2]*menu.Menu{f.seen, current.menu(f.revision)}
		changes, known := compared[pair]
		if !known {
			changes = changesBetween(pair[0], pair[1])
			compared[pair] = changes
			g.warnOnce(pair[1])
		}
		f.seen = pair[1]
		for _, r := range repeats {
			if r.notification == wire.ToolsChanged && f.seen.Provided != nil {
				continue // the server's tools are not in this list
			}
			if current.instance(r.from.Name()) == r.from && !slices.Contains(changes, r.notification) {
				changes = append(slices.Clip(changes), r.notification)
			}
		}
		for _, notification := range changes {
			f.tell(notification)
		}
	}
}

func changesBetween(old, current *menu.Menu) (notifications []string) {
	if old != current && !bytes.Equal(old.ListForApps(), current.ListForApps()) {
		notifications = append(notifications, wire.ToolsChanged)
	}
	for list, kind := range wire.Lists {
		if old != current && !bytes.Equal(old.List(wire.List(list)), current.List(wire.List(list))) {
			notifications = append(notifications, kind.Changed)
		}
	}
	return slices.Compact(notifications)
}

// warnOnce logs those of a menu's warnings that are new.
func (g *Gateway) warnOnce(m *menu.Menu) {
	a := &g.announcer
	for _, warning := range m.Warnings {
		text := warning.String()
		a.mu.Lock()
		if a.warned == nil {
			a.warned = map[string]bool{}
		}
		known := a.warned[text]
		a.warned[text] = true
		a.mu.Unlock()
		if !known {
			g.options.Logger.Warn(text)
		}
	}
}
