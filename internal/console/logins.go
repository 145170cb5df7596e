package console

import (
	"errors"
	"net/http"

	"github.com/maitre-mcp/maitre/internal/identity/oauth"
)

func (c *Console) listLogins(r *http.Request) (any, error) {
	logins, err := c.app.Logins.List(r.Context())
	return map[string]any{"logins": logins}, err
}

type loginRequest struct {
	Server string `json:"server"`
}

// account returns that of whoever runs maitre, at the server that the body names.
func (c *Console) account(request loginRequest) (*oauth.Account, error) {
	account, err := c.app.Logins.AccountAt(request.Server, "")
	switch {
	case err != nil:
		return nil, withStatus(http.StatusNotFound, err)
	case account.IsMachine():
		return nil, failf(http.StatusConflict, "server %q logs in by itself, as a machine", request.Server)
	}
	return account, nil
}

func (c *Console) beginLogin(r *http.Request, request loginRequest) (any, error) {
	account, err := c.account(request)
	if err != nil {
		return nil, err
	}
	page, err := account.BeginForConsole(r.Context())
	if err != nil {
		return nil, withStatus(http.StatusBadGateway, err)
	}
	return map[string]string{"url": page}, nil
}

func (c *Console) endLogin(r *http.Request, request loginRequest) (any, error) {
	account, err := c.account(request)
	if err != nil {
		return nil, err
	}
	if _, err = account.Logout(r.Context()); errors.Is(err, oauth.ErrNotRevoked) {
		return map[string]string{"warning": err.Error()}, nil
	}
	return struct{}{}, err
}
