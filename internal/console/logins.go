package console

import (
	"errors"
	"net/http"

	"github.com/maitre-mcp/maitre/internal/identity/oauth"
)

func (c *Console) listLogins(r *http.Request) (any, error) {
	logins, err := c.app.Logins.Logins(r.Context())
	return map[string]any{"logins": logins}, err
}

// account returns that of whoever runs maitre, at the server that the body names.
func (c *Console) account(r *http.Request) (*oauth.Account, error) {
	request, err := readJSON[struct {
		Server string `json:"server"`
	}](r)
	if err != nil {
		return nil, err
	}
	account, err := c.app.Logins.AccountAt(request.Server, "")
	switch {
	case err != nil:
		return nil, withStatus(http.StatusNotFound, err)
	case account.IsMachine():
		return nil, failf(http.StatusConflict, "server %q logs in by itself, as a machine", request.Server)
	}
	return account, nil
}

func (c *Console) beginLogin(r *http.Request) (any, error) {
	account, err := c.account(r)
	if err != nil {
		return nil, err
	}
	page, err := account.BeginForConsole(r.Context())
	if err != nil {
		return nil, withStatus(http.StatusBadGateway, err)
	}
	return map[string]string{"url": page}, nil
}

func (c *Console) endLogin(r *http.Request) (any, error) {
	account, err := c.account(r)
	if err != nil {
		return nil, err
	}
	if _, err = account.Logout(r.Context()); errors.Is(err, oauth.ErrNotRevoked) {
		return map[string]string{"warning": err.Error()}, nil
	}
	return struct{}{}, err
}
