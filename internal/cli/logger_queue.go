package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/base/prose"
)

const (
	logQueueBytes = 1 << 20
	logFlushWait  = time.Second
)

// A logQueue keeps a client that never reads our stderr from stalling its own
// calls: a write does not wait, and lines beyond logQueueBytes are dropped and
// counted. A write starts the one goroutine, which ends when the queue is empty.
type logQueue struct {
	w io.Writer

	mu      sync.Mutex // covers the rest
	pending []byte
	dropped int
	emptied chan struct{} // nil unless the goroutine is running
}

func (q *logQueue) Write(line []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.pending) >= logQueueBytes {
		q.dropped++
		return len(line), nil
	}
	q.pending = append(q.pending, line...)
	if q.emptied == nil {
		q.emptied = make(chan struct{})
		go func() {
			for batch := q.take(); batch != nil; batch = q.take() {
				_, _ = q.w.Write(batch) // a log has nowhere to report its own failure
			}
		}()
	}
	return len(line), nil
}

// take returns what is pending, or nil to end the goroutine.
func (q *logQueue) take() []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.pending
	if q.dropped > 0 {
		batch = fmt.Appendf(batch, "warning: dropped %s, since stderr was not being read\n", prose.Counted(q.dropped, "log line"))
	}
	q.pending, q.dropped = nil, 0
	if batch == nil {
		close(q.emptied)
		q.emptied = nil
	}
	return batch
}

// flush waits for the queue to empty, but not for a reader that never comes.
func (q *logQueue) flush() {
	q.mu.Lock()
	emptied := q.emptied
	q.mu.Unlock()
	if emptied == nil {
		return
	}
	select {
	case <-emptied:
	case <-time.After(logFlushWait):
	}
}
