package gateway

import (
	"encoding/json"
	"net/http"
	"runtime"
	"time"

	"github.com/maitre-mcp/maitre/internal/upstream"
)

// ServeHealth says that the process lives, with the counts in which a leak would show.
func (g *Gateway) ServeHealth(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, map[string]any{
		"status": "ok", "goroutines": runtime.NumGoroutine(), "sessions": g.sessions.count(), "open_requests": g.traffic.open.Load(),
	})
}

// ServeReady says whether a client would be served at once. One server that is
// down does not make the others unready, so it shows only in the body.
func (g *Gateway) ServeReady(w http.ResponseWriter, _ *http.Request) {
	status, servers := "ready", map[string]upstream.State{}
	for _, in := range g.servers.Instances() {
		health := in.Status()
		servers[in.Name()] = health.State
		if health.State == upstream.Starting && health.Err == nil && in.Catalog() == nil && time.Since(health.Since) < g.servers.ListWait() {
			status = "starting"
		}
	}
	if !g.options.Replicas.Joined() {
		status = "joining"
	}
	if g.isDraining() {
		status = "draining"
	}
	code := http.StatusOK
	if status != "ready" {
		code = http.StatusServiceUnavailable
	}
	body := map[string]any{"status": status, "servers": servers, "config": g.cfg.Load().Hash}
	if id := g.options.Replicas.ID(); id != "" {
		body["replica"] = id
	}
	writeJSON(w, code, body)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}

// Health returns that of each enabled server, followed by that of the sessions' copies of it.
func (g *Gateway) Health() []upstream.Health { return g.servers.Health() }

// StatusVersion grows whenever Health may have changed.
func (g *Gateway) StatusVersion() int64 { return g.servers.StatusVersion() + g.Generation() }

// ClientName returns the name that a one-client gateway's client gave, once it has.
func (g *Gateway) ClientName() string { return g.servers.Client() }

// Restart starts a server afresh, failing its open calls. It reports whether there is such a server.
func (g *Gateway) Restart(server string) bool { return g.servers.Restart(server) }
