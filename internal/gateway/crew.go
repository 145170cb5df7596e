package gateway

import "sync"

// maxIdleWorkers bounds the goroutines that a crew keeps.
const maxIdleWorkers = 64

// A crew serves the requests of one stream, each on a goroutine that it keeps
// for the next: a new one would first have to grow its stack to the depth of the steps.
// The goroutines end with dismiss.
type crew struct {
	mu        sync.Mutex
	idle      []chan *request
	dismissed bool
}

func (c *crew) serve(r *request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := len(c.idle) - 1; last >= 0 {
		c.idle[last] <- r
		c.idle = c.idle[:last]
		return
	}
	go c.work(r)
}

func (c *crew) work(r *request) {
	for next := make(chan *request, 1); r != nil; r = <-next {
		r.serve(r.reply)
		if !c.rest(next) {
			return
		}
	}
}

func (c *crew) rest(next chan *request) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.dismissed || len(c.idle) == maxIdleWorkers {
		return false
	}
	c.idle = append(c.idle, next)
	return true
}

func (c *crew) dismiss() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, next := range c.idle {
		close(next)
	}
	c.idle, c.dismissed = nil, true
}
