package upstream

import (
	"context"
	"time"
)

// pause waits, and reports whether ctx lasted.
func pause(ctx context.Context, d time.Duration) bool { return await(ctx, time.After(d)) == nil }

// await waits for a value or the channel's close. If ctx ends first, it returns the cause.
func await[T any](ctx context.Context, ready <-chan T) error {
	select {
	case <-ready:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// received reports whether a receive from the channel succeeded without waiting.
func received(ready <-chan struct{}) bool {
	select {
	case <-ready:
		return true
	default:
		return false
	}
}

// A signal wakes one goroutine, now or when it next waits. It has a capacity of one.
type signal chan struct{}

func (s signal) raise() { trySend(s, struct{}{}) }

// trySend drops the value if the channel is full.
func trySend[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}
