// Package pins remembers each tool's definition at first sight, and notices when
// a server changes it.
//
// A pin covers what the server sent, never what the config made of it. This
// package only marks a catalog's changed tools: package menu withholds them.
package pins

import (
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	// warnTimeout is how long a menu waits for the store under "pins: warn".
	warnTimeout = 2 * time.Second
	// firstPinDelay keeps the making of a database out of the way of a client's first replies.
	firstPinDelay = 200 * time.Millisecond
	pollInterval  = 300 * time.Millisecond
	holdLease     = 10 * time.Second
)

// A Keeper compares the tools of each catalog with their pins, the definitions that were accepted.
// It is safe for concurrent use.
// It runs a goroutine for each check under "pins: warn", and one that polls while
// anything is withheld; Close ends them and waits.
type Keeper struct {
	store   *store.Lazy
	log     *slog.Logger
	changed func()
	logged  sync.Map // each notice that has been logged
	closing chan struct{}
	slow    atomic.Bool // a check has outlasted warnTimeout, so no other waits
	unsaved sync.Map    // store.PinOwner → the *verdict whose first pins are put off
	work    sync.WaitGroup

	mu sync.Mutex // covers what follows, and is never held while using the store
	// verdicts forgets a catalog when everyone else has.
	verdicts        map[weak.Pointer[menu.Catalog]]*verdict
	polling, closed bool
}

// New starts nothing. The Keeper calls changed, from a goroutine of its own and
// with no lock held, when Vet would give another answer than it gave.
func New(db *store.Lazy, log *slog.Logger, changed func()) *Keeper {
	return &Keeper{
		store: db, log: log, changed: changed,
		closing: make(chan struct{}), verdicts: map[weak.Pointer[menu.Catalog]]*verdict{},
	}
}

// Close finishes the checks that have begun. It leaves the store open.
func (k *Keeper) Close() {
	k.mu.Lock()
	if !k.closed {
		k.closed = true
		close(k.closing)
	}
	k.mu.Unlock()
	k.work.Wait()
}

// Vet returns the catalog to build menus from: catalog itself, or a copy in which changed
// tools are Blocked or, under "pins: warn", have gained no right. The pointer stays the
// same while the verdict does. Only the first call for a catalog waits for the store.
func (k *Keeper) Vet(cfg *config.Config, catalog *menu.Catalog) *menu.Catalog {
	if cfg.Pins == config.PinsOff || catalog == nil || catalog.NeedsLogin {
		return catalog
	}
	v := k.verdictOn(cfg, catalog)
	if v == nil {
		return catalog
	}
	v.first.Do(func() {
		switch {
		case v.mode != config.PinsWarn:
			k.refreshInOrder(v)
		case !k.store.Absent() || !k.pinLater(v):
			k.refreshWithTimeout(v)
		}
	})
	if withheld := v.withheld.Load(); withheld != nil {
		return withheld
	}
	return catalog
}

// pinLater puts off the check of a server's first catalog, for when there is no
// database and so no pin to differ from. It reports whether this catalog is the first.
func (k *Keeper) pinLater(v *verdict) bool {
	if _, second := k.unsaved.LoadOrStore(v.owner, v); second {
		return false
	}
	k.inBackground(func() {
		k.sleep(firstPinDelay)
		k.refreshInOrder(v)
		k.unsaved.Delete(v.owner)
		if v.withheld.Load() != nil { // another process has pinned other definitions meanwhile
			k.changed()
		}
	})
	return true
}

// refreshInOrder first pins the server's earlier catalog, if that was put off.
func (k *Keeper) refreshInOrder(v *verdict) {
	if first, found := k.unsaved.Load(v.owner); found && first != v {
		k.refresh(first.(*verdict))
	}
	k.refresh(v)
	k.startPolling()
}

func (k *Keeper) inBackground(work func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.closed {
		k.work.Go(work)
	}
}

// refreshWithTimeout leaves the catalog Unchecked, for now, if the store is slow.
func (k *Keeper) refreshWithTimeout(v *verdict) {
	v.publish(v.unchecked())
	taken := make(chan struct{})
	gaveUp := make(chan struct{})
	k.inBackground(func() {
		k.refreshInOrder(v)
		k.slow.Store(false)
		select {
		case taken <- struct{}{}:
		case <-gaveUp:
			k.changed()
		}
	})
	timeout := warnTimeout
	if k.slow.Load() {
		timeout = 0
	}
	select {
	case <-taken:
		return
	case <-time.After(timeout):
		k.slow.Store(true)
	case <-k.closing:
	}
	close(gaveUp)
}

// verdictOn finds or begins the catalog's verdict. It is nil for a server that cfg lacks.
func (k *Keeper) verdictOn(cfg *config.Config, catalog *menu.Catalog) *verdict {
	key := weak.Make(catalog)
	k.mu.Lock()
	defer k.mu.Unlock()
	v := k.verdicts[key]
	if v != nil && v.cfg == cfg {
		return v
	}
	server := cfg.Server(catalog.Server)
	if server == nil || server.Declared != nil { // whoever edits the config has approved it
		return nil
	}
	owner := ownerOf(cfg, server)
	if v == nil {
		runtime.AddCleanup(catalog, k.forget, key)
	} else if v.owner == owner && v.mode == cfg.Pins {
		v.cfg = cfg
		return v
	}
	v = &verdict{cfg: cfg, owner: owner, mode: cfg.Pins, catalog: *catalog}
	k.verdicts[key] = v
	return v
}

func (k *Keeper) forget(key weak.Pointer[menu.Catalog]) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.verdicts, key)
}

// sleep waits for d, and reports false if Close cut it short.
func (k *Keeper) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-k.closing:
		return false
	}
}

func (k *Keeper) startPolling() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.polling && !k.closed && len(k.withholding()) > 0 {
		k.polling = true
		k.work.Go(k.poll)
	}
}

// withholding returns the verdicts that block something. The caller holds mu.
func (k *Keeper) withholding() []*verdict {
	return slices.DeleteFunc(slices.Collect(maps.Values(k.verdicts)), func(v *verdict) bool { return v.withheld.Load() == nil })
}

// poll runs until nothing is withheld.
func (k *Keeper) poll() {
	for k.sleep(pollInterval) {
		k.mu.Lock()
		verdicts := k.withholding()
		k.polling = len(verdicts) > 0
		k.mu.Unlock()
		if len(verdicts) == 0 {
			return
		}
		moved := false
		for _, v := range verdicts {
			moved = k.refresh(v) || moved
			k.hold(v, holdLease)
		}
		if moved {
			k.changed()
		}
	}
	k.mu.Lock()
	verdicts := k.withholding()
	k.mu.Unlock()
	for _, v := range verdicts {
		k.hold(v, 0)
	}
}
