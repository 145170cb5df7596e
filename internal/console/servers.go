package console

import (
	"errors"
	"net/http"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/history/health"
)

type configuredServer struct {
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
}

type serverOverview struct {
	Runners    []health.Runner    `json:"runners"`
	Others     int                `json:"others"` // runners of other config files
	Configured []configuredServer `json:"configured"`
	StoreError string             `json:"store_error,omitempty"`
}

func (c *Console) servers(r *http.Request) (any, error) {
	overview := serverOverview{Runners: []health.Runner{}, Configured: []configuredServer{}}
	runners, err := c.app.Health.Runners(r.Context())
	if err != nil {
		overview.StoreError = err.Error()
	}
	for _, runner := range runners {
		ours := config.SameID(runner.Config, c.app.Config().ID())
		if !ours {
			overview.Others++
		}
		if ours || r.URL.Query().Get("all") == "true" {
			overview.Runners = append(overview.Runners, runner)
		}
	}
	for _, server := range c.app.Config().Servers {
		if server.Declared == nil { // it has no entry to switch off or remove
			overview.Configured = append(overview.Configured, configuredServer{server.Name, server.Enabled})
		}
	}
	return overview, nil
}

type restartRequest struct {
	Runner string `json:"runner"`
	Server string `json:"server"`
}

func (c *Console) restartServer(r *http.Request, request restartRequest) (any, error) {
	err := c.app.Health.Restart(r.Context(), request.Runner, request.Server)
	if errors.Is(err, health.ErrNotRunning) {
		return nil, withStatus(http.StatusNotFound, err)
	}
	return struct{}{}, err
}
