package calllog

import (
	"log/slog"
	"net"
	"testing"

	"github.com/maitre-mcp/maitre/internal/store"
)

func TestASilentDatabaseHoldsUpNeitherCallsNorTheExit(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits out closingWait on a real socket")
	}
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0") // it accepts nothing, so a connection waits
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	db := store.NewLazyAt("postgres://u@"+silent.Addr().String()+"/db?connect_timeout=3600", "")
	log, e := New(db, slog.New(slog.DiscardHandler)), anEntry()
	const calls = 4 * maxQueued
	for range calls {
		log.Add(e)
	}
	if log.Dropped() != 0 {
		t.Errorf("%d calls were dropped while there was room", log.Dropped())
	}
	if log.Close(); log.Dropped() != calls {
		t.Errorf("%d of %d lost calls were counted", log.Dropped(), calls)
	}
}
