package codemode

import (
	"context"
	"sync"
	"time"
)

// Pause stops the time limit of the script whose Call was given ctx, and of the
// scripts that called it, until resume is called. Use it while a person is being
// asked. With any other context it does nothing.
func Pause(ctx context.Context) (resume func()) {
	ask := func(n int) {
		for r := runOf(ctx); r != nil; r = r.caller {
			r.clock.update(func(c *clock) { c.asking += n })
		}
	}
	ask(1)
	return sync.OnceFunc(func() { ask(-1) })
}

// A clock counts a run's time down. It is paused only while a person is being
// asked and the script is idle, so an open question does not cover an endless loop.
type clock struct {
	mu     sync.Mutex
	asking int
	idle   bool
	left   time.Duration
	since  time.Time // zero while it is paused
	timer  *time.Timer
}

// start returns the channel that says that time is up.
func (c *clock) start(limit time.Duration) <-chan time.Time {
	c.left, c.since, c.timer = limit, time.Now(), time.NewTimer(limit)
	return c.timer.C
}

func (c *clock) update(change func(*clock)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(c)
	switch paused := c.asking > 0 && c.idle; {
	case paused && !c.since.IsZero():
		c.timer.Stop()
		c.left, c.since = c.left-time.Since(c.since), time.Time{}
	case !paused && c.since.IsZero():
		c.timer.Reset(c.left)
		c.since = time.Now()
	}
}
