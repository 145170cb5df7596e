package upstream

import (
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
)

// A deadlineTimer is the one timer of a connection's calls. Few calls time out, so
// none pays for a timer: when this one fires, all that are open are looked at.
type deadlineTimer struct {
	mu    sync.Mutex
	timer *time.Timer
	due   time.Time // zero unless it is set
}

// scheduleTimeoutCheck has the connection's calls looked at no later than due.
func (c *conn) scheduleTimeoutCheck(due time.Time) {
	t := &c.timer
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !t.due.IsZero() && !due.Before(t.due), c.ctx.Err() != nil:
		return
	case t.timer == nil:
		t.timer = time.AfterFunc(time.Until(due), c.checkClocks)
	default:
		t.timer.Reset(time.Until(due))
	}
	t.due = due
}

func (t *deadlineTimer) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.due = time.Time{}
	if t.timer != nil {
		t.timer.Stop()
	}
}

func (c *conn) checkClocks() {
	c.timer.stop()
	for _, x := range c.openExchanges() {
		switch due, expired := x.deadline(); {
		case due.IsZero():
		case time.Until(due) > 0:
			c.scheduleTimeoutCheck(due)
		default:
			x.finish(nil, expired)
		}
	}
}

// A clock holds an exchange to its server's timeout and max_timeout. The exchange's lock covers it.
type clock struct {
	limits  *config.Server // nil until it is started
	softAt  time.Time      // when the call times out unless it makes progress
	hardAt  time.Time      // when it times out whatever it does
	asking  int            // questions open; the clock is stopped while there are any
	askedAt time.Time
}

func (x *exchange) startClock() {
	server, now := x.conn.server(), time.Now()
	due := now.Add(server.Timeout)
	x.mu.Lock()
	x.limits, x.softAt, x.hardAt = server, due, now.Add(max(server.MaxTimeout, server.Timeout))
	x.mu.Unlock()
	x.conn.scheduleTimeoutCheck(due)
}

// deadline returns when the call times out, and with what error. It is zero while the clock is stopped.
func (x *exchange) deadline() (time.Time, *timeoutError) {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.limits == nil || x.over || x.asking > 0:
		return time.Time{}, nil
	case x.hardAt.Before(x.softAt):
		return x.hardAt, &timeoutError{"max_timeout", max(x.limits.MaxTimeout, x.limits.Timeout)}
	}
	return x.softAt, &timeoutError{"timeout", x.limits.Timeout}
}

func (x *exchange) madeProgress(timeout time.Duration) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.asking == 0 {
		x.softAt = time.Now().Add(timeout)
	}
}

// stopClock suspends the time limits while a person is being asked.
func (x *exchange) stopClock() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.asking++
	if x.asking == 1 {
		x.askedAt = time.Now()
	}
}

func (x *exchange) resumeClock() {
	x.mu.Lock()
	x.asking--
	if x.asking == 0 {
		waited := time.Since(x.askedAt)
		x.softAt, x.hardAt = x.softAt.Add(waited), x.hardAt.Add(waited)
	}
	x.mu.Unlock()
	if due, _ := x.deadline(); !due.IsZero() {
		x.conn.scheduleTimeoutCheck(due)
	}
}

func (x *exchange) isAsking() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.asking > 0
}
