package app

import (
	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/identity/oauth"
)

// SignIns returns what signs browsers in and out.
func (a *App) SignIns() *oauth.Keeper { return a.logins }

// ProfileFor returns the profile that a user gets on asking for one. With no user, as without auth, that is any.
func (a *App) ProfileFor(user *auth.Identity, asked string) (string, error) {
	if user == nil {
		return asked, nil
	}
	return gateway.ProfileFor(a.Config(), a.Served(asked), user)
}

// A roomEnv is an App in which a conversation's client is its user's.
type roomEnv struct {
	*App
	held *heldRoom
	user *auth.Identity
}

func (e roomEnv) NewClient(options gateway.LocalOptions) *gateway.Local {
	options.User = e.user
	e.held.client = e.App.NewClient(options)
	return e.held.client
}
