package upstream

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

const (
	// sideListWait is how long a start waits for lists other than the tools.
	sideListWait = 5 * time.Second
	// refreshWait is how long a client's list waits for one that is being read again.
	refreshWait = time.Second
	// unannouncedAge is how long a list is trusted whose server announces no changes.
	unannouncedAge = 5 * time.Second
	// refreshGap spaces the readings of a server that announces changes without end.
	refreshGap    = 20 * time.Millisecond
	maxRefreshGap = 2 * time.Second
)

type listState struct {
	menu.Freshness
	readAt    time.Time // zero until it has been read from the running server
	stale     bool
	failed    bool
	announced bool // the server itself said that it changed
}

// A round is one reading of the stale lists.
type round struct {
	since time.Time
	done  chan struct{}
}

func (in *Instance) markStale(lists ...wire.List) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.markStaleLocked(lists...)
}

func (in *Instance) markAnnounced(lists ...wire.List) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.lists[lists[0]].announced = in.IsReady()
	in.markStaleLocked(lists...)
}

func (in *Instance) markStaleLocked(lists ...wire.List) {
	for _, list := range lists {
		in.lists[list].stale = true
	}
	if in.refresh == nil {
		in.refresh = &round{time.Now(), make(chan struct{})}
	}
	in.nudge()
}

// Revalidate has a list read again if it may have changed without notice.
func (in *Instance) Revalidate(list wire.List) {
	c := in.live.Load()
	if c == nil || !c.offers(list) {
		return
	}
	announced := c.hello.capabilities.Get(wire.Lists[list].Capability, "listChanged").IsTrue()
	in.mu.Lock()
	defer in.mu.Unlock()
	state := in.lists[list]
	if (state.failed || !announced) && in.reading == nil && time.Since(state.readAt) > unannouncedAge && time.Now().After(state.Expires) {
		in.markStaleLocked(list)
	}
}

// AwaitRefresh waits briefly for changes that the server has announced, so
// that a client which lists right after a call sees what the call did.
func (in *Instance) AwaitRefresh(ctx context.Context) {
	in.mu.Lock()
	pending := in.refresh
	if pending == nil {
		pending = in.reading
	}
	in.mu.Unlock()
	if pending == nil || !in.IsReady() {
		return
	}
	select {
	case <-pending.done:
	case <-time.After(time.Until(pending.since.Add(refreshWait))):
	case <-ctx.Done():
	}
}

// Freshness returns the server's cache hints for a list, and whether it has that list.
func (in *Instance) Freshness(list wire.List) (menu.Freshness, bool) {
	if c := in.live.Load(); c != nil && c.hello.revision.Modern() && !c.offers(list) {
		return menu.Freshness{}, false
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.lists[list].Freshness, true
}

func (c *conn) offers(list wire.List) bool {
	declared := func(l wire.List) bool { return c.hello.capabilities.Get(wire.Lists[l].Capability).IsSet() }
	// A server that declares nothing usually has tools all the same.
	return declared(list) || list == wire.Tools && !declared(wire.Prompts) && !declared(wire.Resources)
}

// readAll makes the first catalog of a connection. Only tools that cannot be listed at all fail it.
func (in *Instance) readAll(ctx context.Context, c *conn) error {
	sideCtx, cancel := context.WithTimeout(ctx, sideListWait)
	defer cancel()
	var readings [len(wire.Lists)]*reading
	var all sync.WaitGroup
	for list := range wire.Lists {
		listCtx := sideCtx
		if wire.List(list) == wire.Tools {
			listCtx = ctx
		}
		all.Go(func() { readings[list] = c.read(listCtx, wire.List(list)) })
	}
	all.Wait()
	if tools := readings[wire.Tools]; tools.err != nil && (len(tools.entries) == 0 || c.ctx.Err() != nil) {
		return tools.err
	}
	in.publish(c, readings)
	for list, reading := range readings {
		if reading.err != nil && sideCtx.Err() != nil {
			in.markStale(wire.List(list)) // slow, perhaps: try again with more patience
		}
	}
	return nil
}

// readStale reads again the lists that have changed.
func (in *Instance) readStale(c *conn) {
	in.mu.Lock()
	current, lists := in.refresh, in.lists
	in.refresh, in.reading = nil, current
	for list := range in.lists {
		in.lists[list].stale, in.lists[list].announced = false, false
	}
	in.mu.Unlock()
	if current == nil {
		return
	}
	ctx, cancel := context.WithTimeout(in.ctx, in.server().StartTimeout)
	defer cancel()
	go func() {
		select {
		case <-c.retired: // do not hold up the next connection
			cancel()
		case <-ctx.Done():
		}
	}()
	var readings [len(wire.Lists)]*reading
	for list, state := range lists {
		if state.stale {
			readings[list] = c.read(ctx, wire.List(list))
		}
	}
	changed := in.ctx.Err() == nil && !c.isRetired() && in.publish(c, readings)
	in.mu.Lock()
	in.reading = nil
	in.mu.Unlock()
	close(current.done)
	if changed {
		in.save()
	}
	for list, state := range lists {
		if state.announced && !changed && in.repeated != nil {
			in.repeated(in, wire.List(list))
		}
	}
	in.rest(ctx, changed)
}

// rest grows longer while each reading finds nothing new and draws another
// announcement, as from a server that announces a change whenever it is listed.
func (in *Instance) rest(ctx context.Context, changed bool) {
	pause(ctx, refreshGap)
	in.mu.Lock()
	echoed := in.refresh != nil && !changed
	in.mu.Unlock()
	if !echoed {
		in.echoGap = 0
		return
	}
	in.echoGap = min(2*in.echoGap+refreshGap, maxRefreshGap)
	pause(ctx, in.echoGap)
}

// publish makes a catalog of the readings, and reports whether it differs from the last.
func (in *Instance) publish(c *conn, readings [len(wire.Lists)]*reading) bool {
	old := in.Catalog()
	catalog := &menu.Catalog{
		Server: in.Name(), Revision: c.hello.revision, OverHTTP: c.http != nil,
		Info: c.hello.info.Compact(), Capabilities: c.hello.capabilities.Compact(), Instructions: c.hello.instructions.Compact(),
	}
	if old != nil && !old.NeedsLogin {
		catalog.Entries = old.Entries
	}
	for list, reading := range readings {
		if reading == nil {
			continue
		}
		if reading.err == nil || catalog.Entries[list] == nil { // a partial reading never prunes
			catalog.Entries[list] = reading.entries
		}
		in.mu.Lock()
		state := &in.lists[list]
		newFailure := reading.err != nil && !state.failed
		state.Freshness, state.readAt, state.failed = reading.freshness, time.Now(), reading.err != nil
		in.mu.Unlock()
		if newFailure {
			in.warn(reading.err.Error())
		}
	}
	if catalog.OverHTTP && catalog.Revision.Modern() {
		marks := headerMarks(catalog.Entries[wire.Tools])
		in.mu.Lock()
		in.marks = marks
		in.mu.Unlock()
	}
	if sameCatalog(old, catalog) {
		return false
	}
	in.catalog.Store(catalog)
	in.changed(in)
	return true
}

func sameCatalog(a, b *menu.Catalog) bool {
	same := func(x, y wire.Value) bool { return bytes.Equal(x, y) }
	if a == nil || a.Revision != b.Revision || a.OverHTTP != b.OverHTTP ||
		!same(a.Info, b.Info) || !same(a.Capabilities, b.Capabilities) || !same(a.Instructions, b.Instructions) {
		return false
	}
	return slices.EqualFunc(a.Entries[:], b.Entries[:], func(x, y []wire.Value) bool { return slices.EqualFunc(x, y, same) })
}
