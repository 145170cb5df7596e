package app

import (
	"cmp"
	"fmt"
	"net"
	"net/http"

	"github.com/maitre-mcp/maitre/internal/mcp/transport"
)

// withCredential asks under auth for any valid key or token: the metrics name servers and tools.
func (a *App) withCredential(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, err := a.Auth.Authenticate(r); err != nil {
			denial := a.Auth.Challenge(w, r, err)
			http.Error(w, denial.Reason+"; or give the metrics an address of their own with metrics.listen", denial.Status)
			return
		}
		next.ServeHTTP(w, r)
	}
}

// serveMetrics returns what answers /metrics beside the other routes. With metrics.listen, it serves them
// there until stop is called. A console by itself does not take that address, which belongs to maitre serve.
func (a *App) serveMetrics(metrics http.Handler, routes Routes, mainAddress string) (beside http.HandlerFunc, stop func(), err error) {
	listen := a.Config().Metrics.Listen
	if listen == "" || !routes.MCP {
		return a.withCredential(metrics), func() {}, nil
	}
	host, port, _ := net.SplitHostPort(listen) // the config has checked it
	mainHost, _, _ := net.SplitHostPort(mainAddress)
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, mainHost), port))
	if err != nil {
		return nil, nil, fmt.Errorf("%w; choose another address in metrics.listen", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", a.guarded(listener.Addr().String())(metrics.ServeHTTP))
	server := transport.NewServer(mux, a.options.Logger)
	go func() { _ = server.Serve(listener) }() // it ends with Close
	a.options.Logger.Info("serving metrics at http://" + listener.Addr().String() + "/metrics")
	elsewhere := func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the metrics are served at the address in metrics.listen", http.StatusNotFound)
	}
	return elsewhere, func() { _ = server.Close() }, nil
}
