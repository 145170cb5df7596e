package gateway

import "sync"

// maxIdleWorkers bounds the goroutines that a workerPool keeps.
const maxIdleWorkers = 64

// A workerPool serves the requests of one stream, each on a goroutine that it keeps
// for the next: a new one would first have to grow its stack to the depth of the steps.
// The goroutines end with close.
type workerPool struct {
	mu     sync.Mutex
	idle   []chan *request
	closed bool
}

func (p *workerPool) serve(r *request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		p.idle[last] <- r
		p.idle = p.idle[:last]
		return
	}
	go p.work(r)
}

func (p *workerPool) work(r *request) {
	for next := make(chan *request, 1); r != nil; r = <-next {
		r.serve(r.reply)
		if !p.park(next) {
			return
		}
	}
}

func (p *workerPool) park(next chan *request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.idle) == maxIdleWorkers {
		return false
	}
	p.idle = append(p.idle, next)
	return true
}

func (p *workerPool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, next := range p.idle {
		close(next)
	}
	p.idle, p.closed = nil, true
}
