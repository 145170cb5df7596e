package app

import (
	"strings"

	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/history/health"
)

// stderrLines is how many of a server's last lines are published.
const stderrLines = 50

// A healthSource adapts a gateway to package health, which may not import it.
type healthSource struct{ *gateway.Gateway }

func (g healthSource) Servers() (servers []health.Server) {
	for _, h := range g.Health() {
		server := health.Server{
			Name: h.Server, State: string(h.State), Since: h.Since, Revision: h.Revision, Tools: h.Tools, Pid: h.Pid, Restarts: h.Restarts,
			PerSession: h.PerSession, Copy: h.Copy, Client: h.Client, Inert: h.Inert,
			Stderr: strings.Join(h.Stderr[max(0, len(h.Stderr)-stderrLines):], "\n"),
		}
		if h.Err != nil {
			server.Failure = h.Err.Error()
		}
		servers = append(servers, server)
	}
	return servers
}
