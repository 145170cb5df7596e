package console

import (
	"net/http"

	"github.com/maitre-mcp/maitre/internal/version"
)

type status struct {
	Version     string   `json:"version"`
	Config      string   `json:"config"`
	ConfigError string   `json:"config_error,omitempty"`
	Profiles    []string `json:"profiles"`
	Generation  int64    `json:"generation"`
}

func (c *Console) status(*http.Request) (any, error) {
	s := status{Version: version.String(), Config: c.app.Config().Path, Profiles: c.app.Profiles(), Generation: c.app.Generation()}
	if err := c.app.ConfigError(); err != nil {
		s.ConfigError = err.Error()
	}
	return s, nil
}
