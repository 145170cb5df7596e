package gateway

import (
	"context"
	"sync"
	"time"
)

// maxTurnWait keeps a request that is held up from holding up those behind it for long.
const maxTurnWait = time.Second

// A line keeps the calls that come on one stream in their order, though each
// has its own goroutine. They find their servers one at a time, and then each
// waits only for the last call to the same server to have been sent.
type line struct {
	mu     sync.Mutex
	routed chan struct{}            // of the last call
	sent   map[string]chan struct{} // of the last call to each server
}

// A turn is one call's place in a line. A nil turn waits for nothing.
type turn struct {
	line   *line
	before chan struct{}

	// The line's lock covers these. Each is closed and set to nil when its stage is over.
	routed, sent chan struct{}
}

func (l *line) join() *turn {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := &turn{line: l, before: l.routed, routed: make(chan struct{})}
	l.routed = t.routed
	return t
}

func (t *turn) begin(ctx context.Context) {
	if t != nil {
		awaitTurn(ctx, t.before)
	}
}

// queueFor lets the next call find its server, and returns what this one must await before it is sent.
func (t *turn) queueFor(server string) (before chan struct{}) {
	if t == nil {
		return nil
	}
	l := t.line
	l.mu.Lock()
	defer l.mu.Unlock()
	if t.routed == nil {
		return nil
	}
	if l.sent == nil {
		l.sent = map[string]chan struct{}{}
	}
	before, t.sent = l.sent[server], make(chan struct{})
	l.sent[server] = t.sent
	closeOnce(&t.routed)
	return before
}

// end lets all later calls pass: this one has been sent, is over, or has to wait for something else.
func (t *turn) end() {
	if t != nil {
		t.line.mu.Lock()
		defer t.line.mu.Unlock()
		closeOnce(&t.routed)
		closeOnce(&t.sent)
	}
}

func closeOnce(signal *chan struct{}) {
	if *signal != nil {
		close(*signal)
		*signal = nil
	}
}

func awaitTurn(ctx context.Context, before chan struct{}) {
	if before == nil || isClosed(before) { // the usual case needs no timer
		return
	}
	select {
	case <-before:
	case <-ctx.Done():
	case <-time.After(maxTurnWait):
	}
}
