package auth

import (
	"context"
	"sync"
	"time"
)

// fetchTimeout bounds one fetch, whoever waits for it.
const fetchTimeout = 10 * time.Second

// A remoteCache caches a value from the store or the network. Concurrent callers share
// one fetch, and fetches start at least minInterval apart.
type remoteCache[T any] struct {
	fetch       func(context.Context) (T, error)
	minInterval time.Duration

	mu      sync.Mutex
	last    cacheEntry[T]
	tried   time.Time     // when the last fetch began
	running chan struct{} // closed when the fetch under way has ended
}

// A cacheEntry is the last value that was fetched, and the outcome of the last attempt.
type cacheEntry[T any] struct {
	value T
	at    time.Time // when its fetch began; zero if none has succeeded
	err   error     // of the last fetch
}

func (f *remoteCache[T]) current() cacheEntry[T] {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.last
}

// refresh starts a fetch unless one is under way, and returns a channel that is closed at its end.
func (f *remoteCache[T]) refresh() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.running == nil {
		f.running = make(chan struct{})
		time.AfterFunc(f.minInterval-time.Since(f.tried), f.run)
	}
	return f.running
}

func (f *remoteCache[T]) run() {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	began := time.Now()
	value, err := f.fetch(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tried, f.last.err = began, err
	if err == nil {
		f.last.value, f.last.at = value, began
	}
	close(f.running)
	f.running = nil
}

// getSince waits for a copy that is no older than t, for a fetch to fail, or for ctx to end.
func (f *remoteCache[T]) getSince(ctx context.Context, t time.Time) cacheEntry[T] {
	for {
		select {
		case <-f.refresh():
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

// getWithin returns a value no older than maxAge if it can be had within a second, or else the stale one.
// While fetches fail or hang, callers get the stale value at once.
func (f *remoteCache[T]) getWithin(ctx context.Context, maxAge time.Duration) cacheEntry[T] {
	const maxWait = time.Second
	switch last := f.current(); {
	case last.at.IsZero():
		return f.getSince(ctx, time.Time{})
	case time.Since(last.at) < maxAge:
		return last
	case last.err != nil:
		f.refresh()
		return last
	}
	timer := time.NewTimer(maxWait)
	defer timer.Stop()
	select {
	case <-f.refresh():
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
