package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilSignal returns a context that the first request to stop ends. A second
// request exits at once. release ends the watch and its goroutine.
func untilSignal(parent context.Context) (ctx context.Context, release func()) {
	// A write to a closed stdout must fail rather than kill us with servers
	// still running. signal.Ignore would do, but children would inherit it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	stops := make(chan os.Signal, 2)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(stops, syscall.SIGHUP)
	}

	ctx, cancel := context.WithCancel(parent)
	go func() {
		for sig := range stops {
			// A closing terminal may hang up twice, and means it once.
			if ctx.Err() != nil && sig != syscall.SIGHUP {
				os.Exit(statusFailure)
			}
			cancel()
		}
	}()
	return ctx, func() {
		signal.Stop(stops)
		close(stops)
		cancel()
	}
}
