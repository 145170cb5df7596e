package gateway

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

var errDraining = wire.Errorf(wire.CodeBusy, "maitre is shutting down; send the request again once it is back")

// traffic counts the requests that are being served, for limits.all_requests and for a graceful shutdown.
type traffic struct {
	open     atomic.Int64 // listens included
	calls    atomic.Int64 // those that a drain waits for
	draining chan struct{}
	once     sync.Once
}

func (t *traffic) enter(method string, limit int) error {
	if t.open.Add(1) > int64(limit) {
		t.open.Add(-1)
		return wire.Errorf(wire.CodeBusy, "maitre has %d requests open; try again shortly, or raise limits.all_requests", limit)
	}
	if method != wire.Listen {
		t.calls.Add(1)
	}
	return nil
}

func (t *traffic) leave(method string) {
	t.open.Add(-1)
	if method != wire.Listen {
		t.calls.Add(-1)
	}
}

func (g *Gateway) isDraining() bool { return isClosed(g.traffic.draining) }

// Draining is closed once Drain has begun.
func (g *Gateway) Draining() <-chan struct{} { return g.traffic.draining }

// Drain refuses new requests, and waits for the open calls until ctx ends.
func (g *Gateway) Drain(ctx context.Context) {
	g.traffic.once.Do(func() { close(g.traffic.draining) })
	for tick := time.Tick(5 * time.Millisecond); g.traffic.calls.Load() > 0; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
