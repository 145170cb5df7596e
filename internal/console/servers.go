package console

import (
	"errors"
	"net/http"

	"github.com/maitre-mcp/maitre/internal/app"
)

type configuredServer struct {
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
}

type serverOverview struct {
	Runners    []app.Runner       `json:"runners"`
	Others     int                `json:"others"` // runners of other config files
	Configured []configuredServer `json:"configured"`
	StoreError string             `json:"store_error,omitempty"`
}

func (c *Console) servers(r *http.Request) (any, error) {
	overview := serverOverview{Runners: []app.Runner{}, Configured: []configuredServer{}}
	runners, err := c.app.Runners(r.Context())
	if err != nil {
		overview.StoreError = err.Error()
	}
	for _, runner := range runners {
		ours := c.app.SharesConfig(runner)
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

func (c *Console) restartServer(r *http.Request) (any, error) {
	request, err := readJSON[struct {
		Runner string `json:"runner"`
		Server string `json:"server"`
	}](r)
	if err != nil {
		return nil, err
	}
	if err = c.app.Restart(r.Context(), request.Runner, request.Server); errors.Is(err, app.ErrNotRunning) {
		return nil, withStatus(http.StatusNotFound, err)
	}
	return struct{}{}, err
}
