// Package calllog keeps a record of tool calls in the store.
//
// A call only hands over what it already has. Redaction, the check against the
// schema and the database are the work of one writer, off the call's path.
package calllog

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	flushAfter = 200 * time.Millisecond
	// The queue is full at either bound. At half of one, the writer flushes without waiting for flushAfter.
	maxQueued      = 4096
	maxQueuedBytes = 8 << 20
	// While the store is failing, nothing waits, and the queue may grow to this many times its bounds.
	outageFactor = 16
)

// A Log stores calls without making them wait for the disk.
// The first Add starts its only goroutine; Close drains the queue and waits for it.
type Log struct {
	store   *store.Lazy
	logger  *slog.Logger
	dropped atomic.Int64

	filled  chan struct{} // signals that the queue is no longer empty
	urgent  chan struct{} // signals that it is half full
	closing chan struct{}
	running sync.WaitGroup

	mu              sync.Mutex // covers all below
	room            sync.Cond  // signalled when the queue was taken, or waiting for it became pointless
	queue           []Entry
	queuedBytes     int
	started, closed bool
	failing         bool // the last write failed, or this one hangs
}

// New starts nothing and opens nothing.
func New(db *store.Lazy, logger *slog.Logger) *Log {
	l := &Log{store: db, logger: logger, filled: make(chan struct{}, 1), urgent: make(chan struct{}, 1), closing: make(chan struct{})}
	l.room.L = &l.mu
	return l
}

// Add queues a call that has ended. It waits for room, unless the store is failing.
func (l *Log) Add(e Entry) {
	e.truncateResult()
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.isFilledTo(1) && !l.failing && !l.closed {
		l.room.Wait()
	}
	if len(l.queue) >= outageFactor*maxQueued || l.queuedBytes >= outageFactor*maxQueuedBytes || l.closed {
		l.dropped.Add(1)
		return
	}
	if !l.started {
		l.started = true
		l.running.Go(newWriter(l, e.Config).run)
	}
	l.queue, l.queuedBytes = append(l.queue, e), l.queuedBytes+e.retainedBytes()
	if len(l.queue) == 1 {
		signal(l.filled)
	}
	if l.isFilledTo(2) {
		signal(l.urgent)
	}
}

// isFilledTo reports whether the queue has reached one nth of a bound.
func (l *Log) isFilledTo(n int) bool {
	return len(l.queue) >= maxQueued/n || l.queuedBytes >= maxQueuedBytes/n
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// take swaps the queue for an empty one.
func (l *Log) take(empty []Entry) []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.queue
	l.queue, l.queuedBytes = empty, 0
	l.room.Broadcast()
	return taken
}

func (l *Log) setFailing(failing bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failing = failing
	l.room.Broadcast()
}

// Dropped returns how many calls could not be stored.
func (l *Log) Dropped() int64 { return l.dropped.Load() }

// Close writes what is queued. It may be called again.
func (l *Log) Close() {
	l.mu.Lock()
	if !l.closed {
		l.closed = true
		close(l.closing)
		l.room.Broadcast()
	}
	l.mu.Unlock()
	l.running.Wait()
}
