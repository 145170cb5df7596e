package view

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// An announcer sends list_changed notifications. Changes that come close together are sent as one.
type announcer struct {
	logger *slog.Logger
	due    chan struct{}
	warned sync.Map // the text of each warning that has been logged

	mu        sync.Mutex
	followers map[*follower]struct{}
	repeats   []repeat
}

// A follower is a legacy session or a modern listen that is told when its lists change.
type follower struct {
	view     *View
	revision wire.Revision
	tell     func(notification string)
	seen     *menu.Menu // the announcer's alone, once it follows
}

// A repeat is a server's notification that a list changed, passed on although the list looks the same.
type repeat struct {
	from         *upstream.Instance
	notification string
}

func newAnnouncer(logger *slog.Logger) *announcer {
	return &announcer{logger: logger, due: make(chan struct{}, 1), followers: map[*follower]struct{}{}}
}

func (a *announcer) repeat(from *upstream.Instance, list wire.List) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.repeats = append(a.repeats, repeat{from, wire.Lists[list].Changed})
	a.wake()
}

func (a *announcer) wake() {
	select {
	case a.due <- struct{}{}:
	default:
	}
}

// Follow tells the session of changes to its lists, from now until the returned function is called.
func (v *View) Follow(revision wire.Revision, tell func(notification string)) (stop func()) {
	a, from := v.Servers.announcer, v.Snapshot()
	f := &follower{v, revision, tell, from.Menu(revision)}
	a.mu.Lock()
	a.followers[f] = struct{}{}
	a.mu.Unlock()
	if v.Snapshot() != from || v.Servers.options.Mode == upstream.OneClient {
		a.wake()
	}
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.followers, f)
	}
}

// users returns the ids of those who have a follower.
func (a *announcer) users() map[string]bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	users := map[string]bool{}
	for f := range a.followers {
		users[f.view.UserID] = true
	}
	return users
}

// run calls first, and then tells the followers, each time that it is woken.
func (a *announcer) run(ctx context.Context, first func()) {
	for {
		select {
		case <-a.due:
			a.announce(first)
		case <-ctx.Done():
			return
		}
	}
}

func (a *announcer) announce(first func()) {
	defer func() { // the process serves others too
		if cause := recover(); cause != nil {
			a.logger.Error(fmt.Sprintf("bug in announcing a change: %v\n%s", cause, debug.Stack()))
		}
	}()
	first()
	a.mu.Lock()
	followers, repeats := slices.Collect(maps.Keys(a.followers)), a.repeats
	a.repeats = nil
	a.mu.Unlock()
	compared := map[[2]*menu.Menu][]string{}
	for _, f := range followers {
		current := f.view.Snapshot()
		pair := [2]*menu.Menu{f.seen, current.Menu(f.revision)}
		changes, known := compared[pair]
		if !known {
			changes = changesBetween(pair[0], pair[1])
			compared[pair] = changes
			a.warnOnce(pair[1])
		}
		f.seen = pair[1]
		for _, r := range repeats {
			if r.notification == wire.ToolsChanged && f.seen.Provided != nil {
				continue // the server's tools are not in this list
			}
			if current.Instance(r.from.Name()) == r.from && !slices.Contains(changes, r.notification) {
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

func (a *announcer) warnOnce(m *menu.Menu) {
	for _, warning := range m.Warnings {
		if _, known := a.warned.LoadOrStore(warning.String(), true); !known {
			a.logger.Warn(warning.String())
		}
	}
}
