package pins

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/base/process"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	changedReason = `its definition has changed; "maitre approve" shows how`
	addedReason   = `its server has added it; "maitre approve" shows it`
)

// A verdict is the result of comparing one catalog with its pins.
type verdict struct {
	cfg     *config.Config // the last that it was asked with; covered by Keeper.mu
	owner   store.PinOwner
	mode    string
	catalog menu.Catalog // a copy, so that the verdict does not keep the original alive

	first    sync.Once
	withheld atomic.Pointer[menu.Catalog] // nil while nothing is

	mu      sync.Mutex       // held while judging
	checked bool             // the store has answered
	count   int              // of the owner's pins, just before it did
	held    []store.Mismatch // what it withholds
	heldAt  time.Time        // when the store was last told so
}

// A notice is something to log once: a definition's digest, or an error's text.
type notice struct{ server, about, mode string }

// refresh brings the verdict up to date, and reports whether it moved.
func (k *Keeper) refresh(v *verdict) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	mismatches, updated, err := k.check(v)
	if err != nil && v.checked || err == nil && !updated {
		return false // an answer stands while the store is away
	}
	v.held = mismatches
	for _, m := range mismatches {
		k.logChange(v, m)
	}
	if err != nil {
		k.logFailure(v, err)
	}
	switch {
	case v.mode == config.PinsBlock:
		return v.publish(v.blocking(mismatches, err))
	case err != nil:
		return v.publish(v.unchecked())
	}
	return v.publish(v.withoutGains(mismatches))
}

// blocking returns the catalog with its mismatches blocked, or all its tools after a failure. It is nil if none is.
func (v *verdict) blocking(mismatches []store.Mismatch, failure error) *menu.Catalog {
	blocked := map[string]string{}
	for _, m := range mismatches {
		blocked[m.Tool] = changedReason
		if m.Accepted == nil {
			blocked[m.Tool] = addedReason
		}
	}
	if failure != nil {
		for _, tool := range v.catalog.Entries[wire.Tools] {
			blocked[tool.Get("name").Text()] = "its pin cannot be checked: " + failure.Error()
		}
	}
	if len(blocked) == 0 {
		return nil
	}
	next := v.catalog
	next.Blocked = blocked
	return &next
}

func (v *verdict) unchecked() *menu.Catalog {
	next := v.catalog
	next.Unchecked = true
	return &next
}

// withoutGains returns the catalog with no right that its mismatches have given themselves. It is nil if they gave none.
func (v *verdict) withoutGains(mismatches []store.Mismatch) *menu.Catalog {
	accepted := map[string]wire.Value{}
	for _, m := range mismatches {
		accepted[m.Tool] = m.Accepted
		if m.Accepted == nil {
			accepted[m.Tool] = wire.EmptyObject.With("_meta", m.Definition.Get("_meta"))
		}
	}
	next, gained := v.catalog, false
	next.Entries[wire.Tools] = slices.Clone(next.Entries[wire.Tools])
	for i, tool := range next.Entries[wire.Tools] {
		if before := accepted[tool.Get("name").Text()]; before != nil {
			next.Entries[wire.Tools][i] = menu.WithoutGainedRights(before, tool)
			gained = gained || !bytes.Equal(next.Entries[wire.Tools][i], tool)
		}
	}
	if !gained {
		return nil
	}
	return &next
}

// acceptsAdded says which of the tools that a known server adds need no approval.
// Under warn, one that calls itself read-only does: it may be an old tool, renamed.
func acceptsAdded(mode string) func(store.Pin) bool {
	return func(pin store.Pin) bool {
		return mode != config.PinsBlock && !pin.Definition.Get("annotations", "readOnlyHint").IsTrue()
	}
}

// hold lets "maitre approve" see what the verdict withholds, for a while: a
// server may give that command's own client another definition. Zero takes it back.
func (k *Keeper) hold(v *verdict, lease time.Duration) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.held) == 0 || time.Since(v.heldAt) < lease/3 || lease == 0 && v.heldAt.IsZero() {
		return
	}
	ctx := context.Background()
	if db, err := k.store.Get(ctx); err == nil && db.HoldPins(ctx, v.owner, v.held, time.Now().Add(lease)) == nil {
		v.heldAt = time.Now()
	}
}

// check asks the store, unless no pin has come or gone since it last did.
func (k *Keeper) check(v *verdict) (mismatches []store.Mismatch, updated bool, err error) {
	ctx := context.Background() // the store bounds its own waits
	db, err := k.store.Get(ctx)
	if err != nil {
		return nil, false, err
	}
	// Counting first means that an approval between the two steps is seen at the next poll.
	count, err := db.CountPins(ctx, v.owner)
	if err != nil || v.checked && count == v.count {
		return nil, false, err
	}
	if mismatches, err = db.CheckPins(ctx, v.owner, pinsOf(v.catalog.Entries[wire.Tools]), acceptsAdded(v.mode)); err != nil {
		return nil, false, err
	}
	v.checked, v.count = true, count
	return mismatches, true, nil
}

// publish makes next what Vet returns, and reports whether it differs from what stood.
func (v *verdict) publish(next *menu.Catalog) bool {
	if reflect.DeepEqual(v.withheld.Load(), next) {
		return false
	}
	v.withheld.Store(next)
	return true
}

func (k *Keeper) warnOnce(n notice, format string, args ...any) {
	if _, logged := k.logged.LoadOrStore(n, true); !logged {
		k.log.Warn(fmt.Sprintf(format, args...))
	}
}

func (k *Keeper) logChange(v *verdict, m store.Mismatch) {
	outcome := "has changed"
	if m.Accepted == nil {
		outcome = "is new"
	}
	if v.mode == config.PinsBlock {
		outcome += ", and is withheld until you approve it"
	}
	k.warnOnce(notice{v.owner.Server, m.Digest, v.mode}, "server %q: tool %q %s; to see how, run: %s",
		v.owner.Server, m.Tool, outcome, showCommand(v.owner.Config))
}

func (k *Keeper) logFailure(v *verdict, err error) {
	outcome := "pins cannot be checked, so no server is believed when it calls a tool read-only"
	if v.mode == config.PinsBlock {
		outcome = "all tools are withheld, since pins cannot be checked"
	}
	k.warnOnce(notice{about: err.Error(), mode: v.mode}, "%s: %v", outcome, err)
}

// showCommand names the config, since the log's reader is seldom in the folder where maitre runs.
func showCommand(path string) string {
	if path == "" {
		return "maitre approve"
	}
	return "maitre approve --config " + process.QuotePath(path)
}
