package auth

import (
	"context"
	"sync"
	"time"
)

// fetchTimeout bounds one fetch, whoever waits for it.
const fetchTimeout = 10 * time.Second

// A fetched is a copy of something that lives elsewhere. One goroutine at a time renews
// it, and never sooner than gap after the last, however many callers ask.
type fetched[T any] struct {
	fetch func(context.Context) (T, error)
	gap   time.Duration

	mu      sync.Mutex
	last    copyOf[T]
	tried   time.Time     // when the last fetch began
	running chan struct{} // closed when the fetch under way has ended
}

// A copyOf is the last value that could be had.
type copyOf[T any] struct {
	value T
	at    time.Time // when its fetch began; zero if none has succeeded
	err   error     // of the last fetch
}

func (f *fetched[T]) current() copyOf[T] {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.last
}

// renew starts a fetch unless one is under way, and returns a channel that is closed at its end.
func (f *fetched[T]) renew() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.running == nil {
		f.running = make(chan struct{})
		time.AfterFunc(f.gap-time.Since(f.tried), f.run)
	}
	return f.running
}

func (f *fetched[T]) run() {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	began := time.Now()
	value, err := f.fetch(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tried, f.last.err = began, err; err == nil {
		f.last.value, f.last.at = value, began
	}
	close(f.running)
	f.running = nil
}

// since waits for a copy that is no older than t, for a fetch to fail, or for ctx to end.
func (f *fetched[T]) since(ctx context.Context, t time.Time) copyOf[T] {
	for {
		select {
		case <-f.renew():
			if last := f.current(); last.err != nil || !last.at.Before(t) {
				return last
			}
		case <-ctx.Done():
			last := f.current()
			last.err = context.Cause(ctx)
			return last
		}
	}
}

// within returns a copy no older than maxAge if it can be had in a moment, or else the last one.
// While fetches fail or hang, nobody who has a copy waits for them.
func (f *fetched[T]) within(ctx context.Context, maxAge time.Duration) copyOf[T] {
	const moment = time.Second
	switch last := f.current(); {
	case last.at.IsZero():
		return f.since(ctx, time.Time{})
	case time.Since(last.at) < maxAge:
		return last
	case last.err != nil:
		f.renew()
		return last
	}
	timer := time.NewTimer(moment)
	defer timer.Stop()
	select {
	case <-f.renew():
	case <-ctx.Done():
	case <-timer.C:
		f.mu.Lock()
		if f.running != nil {
			f.last.err = context.DeadlineExceeded
		}
		f.mu.Unlock()
	}
	return f.current()
}
