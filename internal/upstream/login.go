package upstream

import (
	"context"
	"errors"

	"github.com/maitre-mcp/maitre/internal/identity/oauth"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// LoginTool is the only tool of a catalog that has NeedsLogin.
const LoginTool = "login"

// account is that of the user whom the instance is for, and never another's. It is nil if the server takes no login.
func (in *Instance) account() *oauth.Account {
	user := ""
	if in.user != nil {
		user = in.user.ID
	}
	return in.logins.Account(in.server(), user)
}

func neededLogin(err error) *oauth.NeededError {
	needed, _ := errors.AsType[*oauth.NeededError](err)
	return needed
}

// acquireAsLoggedIn leaves a connection that was made under another login: its session and its lists were that one's.
func (in *Instance) acquireAsLoggedIn(ctx context.Context) (*conn, error) {
	c, err := in.acquire(ctx)
	if err != nil || c.account == nil || c.account.IsMachine() || c.account.Login(ctx) == c.login {
		return c, err
	}
	c.retire()
	return in.acquire(ctx)
}

// waitForLogin ends when any process has made the login, or a call wants another try.
func (in *Instance) waitForLogin(turn context.Context, needed *oauth.NeededError) {
	ctx, cancel := context.WithTimeout(turn, maxBackoff)
	defer cancel()
	in.running.Go(func() {
		if needed.Account.Await(ctx, needed.Login) == nil {
			cancel()
		}
	})
	if pause(ctx, firstBackoff) {
		select {
		case <-in.wake:
		case <-ctx.Done():
		}
	}
}

// offerLogin sets what is offered while a start lacks a login, and reports whether that changed.
// Tools that are known stay, since a call of one is how the user hears of it. A user
// who has none gets one that asks for the login.
func (in *Instance) offerLogin() bool {
	if in.user == nil {
		return false
	}
	catalog := &menu.Catalog{Server: in.Name(), Revision: wire.LatestLegacy, NeedsLogin: true, Capabilities: wire.Value(`{"tools":{}}`)}
	catalog.Entries[wire.Tools] = []wire.Value{wire.Object{}.Set("name", wire.String(LoginTool)).
		Set("description", wire.String("Ask the user to log in to "+in.Name()+". Its tools are offered once they have.")).
		Set("inputSchema", wire.Value(`{"type":"object","properties":{}}`)).Encode()}
	return in.catalog.CompareAndSwap(nil, catalog)
}
