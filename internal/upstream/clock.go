package upstream

import "time"

// startClock holds the exchange to the server's timeout and max_timeout.
func (x *exchange) startClock(c *conn) {
	server := c.in.server()
	x.mu.Lock()
	defer x.mu.Unlock()
	now := time.Now()
	x.quietAt, x.hardAt = now.Add(server.Timeout), now.Add(max(server.MaxTimeout, server.Timeout))
	x.timer = time.AfterFunc(server.Timeout, func() {
		switch hard, expired := x.checkClock(); {
		case expired && hard:
			x.finish(nil, &timeoutError{"max_timeout", max(server.MaxTimeout, server.Timeout)})
		case expired:
			x.finish(nil, &timeoutError{"timeout", server.Timeout})
		}
	})
}

// checkClock sets the timer again if the call has gained time since it was set.
func (x *exchange) checkClock() (hard, expired bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.over || x.asking > 0 {
		return false, false
	}
	if left := min(time.Until(x.quietAt), time.Until(x.hardAt)); left > 0 {
		x.timer.Reset(left)
		return false, false
	}
	return x.hardAt.Before(x.quietAt), true
}

func (x *exchange) madeProgress(timeout time.Duration) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.asking == 0 {
		x.quietAt = time.Now().Add(timeout)
	}
}

// stopClock suspends the time limits while a person is being asked.
func (x *exchange) stopClock() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.asking++; x.asking == 1 {
		x.askedAt = time.Now()
	}
}

func (x *exchange) resumeClock() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.asking--; x.asking == 0 && x.timer != nil && !x.over {
		waited := time.Since(x.askedAt)
		x.quietAt, x.hardAt = x.quietAt.Add(waited), x.hardAt.Add(waited)
		x.timer.Reset(0)
	}
}

func (x *exchange) isAsking() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.asking > 0
}
