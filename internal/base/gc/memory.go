// Package gc tunes the garbage collector for a process that idles for
// hours, and then relays thousands of small messages or one huge one.
package gc

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// headroom is how much garbage a busy process may hold. With a live heap of
	// a few megabytes, Go's default would collect hundreds of times a second.
	headroom                  = 16 << 20
	usualPercent, mostPercent = 100, 400
	quietAfter                = time.Second
)

// Govern collects less often while the process is busy, and hands memory back
// to the system once it is quiet. It returns when ctx ends, or at once if GOGC is set.
func Govern(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	defer debug.SetGCPercent(usualPercent)
	quiet := time.NewTimer(quietAfter)
	defer quiet.Stop()
	for collected := nextCollection(); ; collected = nextCollection() {
		select {
		case <-collected:
			debug.SetGCPercent(percentFor(liveHeap()))
			quiet.Reset(quietAfter)
		case <-quiet.C:
			debug.SetGCPercent(usualPercent)
			Release()
		case <-ctx.Done():
			return
		}
	}
}

// Release collects garbage now, and hands the free memory back to the system. It takes milliseconds.
func Release() { debug.FreeOSMemory() }

func percentFor(live uint64) int {
	return int(min(max(100*headroom/max(live, 1), usualPercent), mostPercent))
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// nextCollection returns a channel that is closed after the collector's next cycle.
func nextCollection() <-chan struct{} {
	collected := make(chan struct{})
	runtime.AddCleanup(new(*int), func(c chan struct{}) { close(c) }, collected)
	return collected
}
