package app

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/transport"
	"github.com/maitre-mcp/maitre/internal/upstream"
	"github.com/maitre-mcp/maitre/internal/wire"
)

const (
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 256 << 10
	// lastWrites is how long replies may take to leave once the servers have stopped.
	lastWrites = 2 * time.Second
)

// ServeHTTP serves any number of clients until ctx ends, and then lets open calls finish.
func (a *App) ServeHTTP(ctx context.Context, listener net.Listener) error {
	g := a.start(upstream.ManyClients)
	server := &http.Server{
		Handler:           a.routes(g, listener.Addr().String()),
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(a.options.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	// The listener stays open meanwhile: an open call may still need the client's answer to a question.
	drainCtx, cancel := context.WithTimeout(context.Background(), a.cfg.Limits.Drain)
	defer cancel()
	g.Drain(drainCtx)
	g.Close()
	closeCtx, cancel := context.WithTimeout(context.Background(), lastWrites)
	defer cancel()
	if server.Shutdown(closeCtx) != nil {
		return server.Close()
	}
	return nil
}

func (a *App) routes(g *gateway.Gateway, address string) http.Handler {
	guard := transport.NewGuard(address, a.cfg.HTTP.AllowedHosts, a.cfg.HTTP.AllowedOrigins)
	mcp := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := guard.Check(r); err != nil {
			gateway.Refuse(w, http.StatusForbidden, nil, wire.Errorf(wire.CodeInvalidRequest, "%v", err))
		} else if !answerCORS(w, r) {
			g.ServeProfile(w, r, "")
		}
	})
	mux := http.NewServeMux()
	for _, path := range []string{"/mcp", "/mcp/{$}", "/sse"} {
		mux.Handle(path, mcp)
	}
	mux.HandleFunc("GET /healthz", g.ServeHealth)
	mux.HandleFunc("GET /readyz", g.ServeReady)
	return mux
}

// answerCORS lets a page whose origin the guard accepted read the replies. It reports whether r was a preflight.
func answerCORS(w http.ResponseWriter, r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return false
	}
	header := w.Header()
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", wire.HeaderSession)
	header.Set("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusNoContent)
	return true
}
