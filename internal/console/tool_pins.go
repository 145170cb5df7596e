package console

import (
	"context"
	"net/http"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu/pins"
)

// A pinName names one definition of one tool.
type pinName struct {
	Server   string `json:"server"`
	Original string `json:"original"`
	Digest   string `json:"digest"`
}

func pinNameOf(change pins.Change) pinName {
	return pinName{change.Server, change.Tool, config.Hash(change.After)}
}

type changedPin struct {
	pinName
	Diff string `json:"diff"`
}

func (c *Console) changedPins(ctx context.Context) ([]pins.Change, error) {
	if c.app.Config().Pins == config.PinsOff {
		return nil, nil
	}
	return c.app.Pins.Changes(ctx, c.app.Config(), c.app.Gateway.Catalogs())
}

func (c *Console) listPins(r *http.Request) (any, error) {
	changes, err := c.changedPins(r.Context())
	if err != nil {
		return nil, err
	}
	listed := []changedPin{}
	for _, change := range changes {
		listed = append(listed, changedPin{pinNameOf(change), change.Diff()})
	}
	return map[string]any{"mode": c.app.Config().Pins, "changes": listed}, nil
}

// approvePin accepts only the definition that the user was shown.
func (c *Console) approvePin(r *http.Request, shown pinName) (any, error) {
	changes, err := c.changedPins(r.Context())
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		if pinNameOf(change) == shown {
			return shown, c.app.Pins.Approve(r.Context(), c.app.Config(), []pins.Change{change})
		}
	}
	return nil, failf(http.StatusConflict, "that definition of %q no longer awaits approval; look at the tool again", shown.Original)
}
