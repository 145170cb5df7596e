package gc

import (
	"context"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func awaitPercent(t *testing.T, want uint64, meanwhile func()) {
	t.Helper()
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		meanwhile()
		if metrics.Read(sample); sample[0].Value.Uint64() == want {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("GOGC is %d, want %d", sample[0].Value.Uint64(), want)
		}
	}
}

func TestHeadroomLastsOnlyWhileBusy(t *testing.T) {
	t.Setenv("GOGC", "")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go Govern(ctx)
	for range 2 { // headroom comes back after a quiet spell
		awaitPercent(t, mostPercent, runtime.GC)
		awaitPercent(t, usualPercent, func() {})
	}
}

func TestALargeHeapGetsNoExtraHeadroom(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 2 << 20: 400, 8 << 20: 200, 16 << 20: 100, 1 << 30: 100} {
		if got := percentFor(live); got != want {
			t.Errorf("with %d bytes live: got %d%%, want %d%%", live, got, want)
		}
	}
}
