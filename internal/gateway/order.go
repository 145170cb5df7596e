package gateway

import (
	"context"
	"sync"
	"time"
)

// maxTurnWait keeps a request that is held up from holding up those behind it for long.
const maxTurnWait = time.Second

// A callOrder keeps the calls that come on one stream in their order, though each
// has its own goroutine. They find their servers one at a time, and then each
// waits only for the last call to the same server to have been sent.
type callOrder struct {
	mu     sync.Mutex       // also covers its turns
	last   *turn            // to have joined
	lastTo map[string]*turn // by server
}

// A turn is one call's place in a callOrder. A nil turn waits for nothing.
type turn struct {
	order        *callOrder
	before       *stage // what it must await next
	routed, sent stage
}

// A stage is a part of a turn. Its end signals the one call that may wait for it.
type stage struct {
	over  bool
	ended chan struct{} // made only if that turn has to wait
}

func (s *stage) end() {
	if !s.over && s.ended != nil {
		close(s.ended)
	}
	s.over = true
}

func (o *callOrder) join() *turn {
	t := &turn{order: o}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.last != nil {
		t.before = &o.last.routed
	}
	o.last = t
	return t
}

// queueFor lets the next call find its server. This one must then await its turn to be sent.
func (t *turn) queueFor(server string) {
	if t == nil {
		return
	}
	o := t.order
	o.mu.Lock()
	defer o.mu.Unlock()
	if t.routed.over {
		return
	}
	if o.lastTo == nil {
		o.lastTo = map[string]*turn{}
	}
	if earlier := o.lastTo[server]; earlier != nil {
		t.before = &earlier.sent
	}
	o.lastTo[server] = t
	t.routed.end()
}

// await returns when the call before has found its server or, after queueFor, has been sent.
func (t *turn) await(ctx context.Context) {
	if ended := t.blocker(); ended != nil {
		select {
		case <-ended:
		case <-ctx.Done():
		case <-time.After(maxTurnWait):
		}
	}
}

func (t *turn) blocker() <-chan struct{} {
	if t == nil {
		return nil
	}
	t.order.mu.Lock()
	defer t.order.mu.Unlock()
	before := t.before
	t.before = nil
	if before == nil || before.over {
		return nil
	}
	before.ended = make(chan struct{})
	return before.ended
}

// end lets all later calls pass: this one has been sent, is over, or has to wait for something else.
func (t *turn) end() {
	if t != nil {
		t.order.mu.Lock()
		defer t.order.mu.Unlock()
		t.before = nil // or a stream's turns would keep each other alive
		t.routed.end()
		t.sent.end()
	}
}
