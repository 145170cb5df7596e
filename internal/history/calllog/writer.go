package calllog

import (
	"context"
	"fmt"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	maintenanceEvery = time.Minute            // pruning by age, and a reminder of lasting trouble
	pruneBudget      = 300 * time.Millisecond // between two writes
)

// A writer is the state of a Log's goroutine.
type writer struct {
	*Log
	ctx      context.Context // ends when a closed log has waited long enough for a remote store
	rows     rowMaker
	spare    []Entry
	calls    []store.Call
	settings config.Log // of the latest call
	config   string     // its ID

	pruned                  bool  // by age, since the last upkeep
	reported                int64 // Dropped when the store last worked
	warned, warnedOfPruning time.Time
}

func newWriter(l *Log, cfg *config.Config) *writer {
	return &writer{Log: l, settings: cfg.Log, config: cfg.ID()}
}

func (w *writer) run() {
	defer w.startCloseDeadline()()
	maintenance := time.NewTicker(maintenanceEvery)
	defer maintenance.Stop()
	for last := false; !last; {
		select {
		case <-w.filled:
			w.awaitBatch()
		case <-maintenance.C:
			w.pruned = false
			w.rows.forget(time.Now())
		case <-w.closing:
			last = true
		}
		if w.flush() {
			w.prune()
		}
	}
	if lost := w.Dropped() - w.reported; lost > 0 {
		w.logger.Error(fmt.Sprintf("call log: calls that were not logged: %d", lost))
	}
}

// awaitBatch lets a batch build up.
func (w *writer) awaitBatch() {
	select {
	case <-time.After(flushAfter):
	case <-w.urgent:
	case <-w.closing:
	}
}

// flush writes what is queued, and reports whether the store works.
func (w *writer) flush() bool {
	entries := w.take(w.spare)
	defer func() {
		clear(entries)
		clear(w.calls)
		w.spare, w.calls = entries[:0], w.calls[:0]
	}()
	if len(entries) == 0 {
		return w.warned.IsZero()
	}
	if settings := entries[len(entries)-1].Config.Log; settings != w.settings {
		w.settings, w.pruned = settings, false
	}
	var err error
	unwritten := entries
	for len(unwritten) > 0 && err == nil {
		// What an outage left goes in parts, so that other maitres can write between them.
		batch := unwritten[:min(len(unwritten), maxQueued)]
		if err = w.write(batch); err == nil {
			unwritten = unwritten[len(batch):]
		}
	}
	w.setFailing(err != nil)
	if err != nil {
		w.rows.forget(time.Now())
		lost := w.dropped.Add(int64(len(unwritten))) - w.reported
		if time.Since(w.warned) >= maintenanceEvery {
			w.warned = time.Now()
			w.logger.Error(fmt.Sprintf("call log: calls go on, but are not logged (%d so far): %v", lost, err))
		}
	} else if dropped := w.Dropped(); dropped > w.reported {
		w.logger.Warn(fmt.Sprintf("call log: working again; calls that were not logged: %d", dropped-w.reported))
		w.reported, w.warned = dropped, time.Time{}
	}
	return err == nil
}

func (w *writer) write(entries []Entry) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("maitre has a bug: %v", cause)
		}
	}()
	clear(w.calls)
	w.calls = w.calls[:0]
	for i := range entries {
		w.calls = append(w.calls, w.rows.row(&entries[i]))
	}
	return w.storeWithRetry(w.rows.versions.takeNew())
}

// prune holds the file to its bounds. What it has no time for waits for the next write.
func (w *writer) prune() {
	defer w.watchForHang()()
	ctx, deadline := w.ctx, time.Now().Add(pruneBudget)
	if w.store.Spooling() {
		return
	}
	db, err := w.store.Get(ctx)
	for more := true; more && err == nil; {
		more, err = db.TrimCalls(ctx, w.config, w.settings.MaxSize)
		if err == nil && !w.pruned {
			var older bool
			older, err = db.PruneCalls(ctx, w.config, time.Now().Add(-w.settings.MaxAge))
			w.pruned, more = !older, more || older
		}
		if more && time.Now().After(deadline) {
			signal(w.filled)
			break
		}
	}
	if err != nil && !store.IsLocked(err) && time.Since(w.warnedOfPruning) >= maintenanceEvery {
		w.warnedOfPruning = time.Now()
		w.logger.Warn(fmt.Sprintf("call log: old calls were not removed: %v", err))
	}
}
