package upstream

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/maitre-mcp/maitre/internal/identity/oauth"
	"github.com/maitre-mcp/maitre/internal/mcp/redact"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// LoginTool is the only tool of a catalog that has NeedsLogin.
const LoginTool = "login"

// keptTokens leaves room for calls that began before a token was renewed.
const keptTokens = 3

// A login is the OAuth login that one connection was made under. It notes the
// access tokens that the connection sends, since the server may quote them.
type login struct {
	*oauth.Account
	id   string // empty if nobody was logged in
	sent atomic.Pointer[tokenList]
}

type tokenList struct {
	tokens   []string
	redactor redact.Redactor
}

// isCurrent reports whether the account has had no other login, and no logout, since.
func (l *login) isCurrent(ctx context.Context) bool { return l.IsMachine() || l.Login(ctx) == l.id }

// Token implements transport.Credentials.
func (l *login) Token(ctx context.Context) (string, error) {
	token, err := l.Account.Token(ctx)
	for {
		old := l.sent.Load()
		if slices.Contains(old.tokens, token) || !redact.IsCredential("access_token", token) {
			return token, err
		}
		tokens := append([]string{token}, old.tokens[:min(len(old.tokens), keptTokens-1)]...)
		if l.sent.CompareAndSwap(old, &tokenList{tokens, redact.Live(tokens...)}) {
			return token, err
		}
	}
}

func neededLogin(err error) *oauth.NeededError {
	needed, _ := errors.AsType[*oauth.NeededError](err)
	return needed
}

// loginCatalog is for a user who must log in before the server's tools can be listed.
func loginCatalog(server string) *menu.Catalog {
	catalog := &menu.Catalog{Server: server, Revision: wire.LatestLegacy, NeedsLogin: true, Capabilities: wire.Value(`{"tools":{}}`)}
	catalog.Entries[wire.Tools] = []wire.Value{wire.Object{}.Set("name", wire.String(LoginTool)).
		Set("description", wire.String("Ask the user to log in to "+server+". Its tools are offered once they have.")).
		Set("inputSchema", wire.Value(`{"type":"object","properties":{}}`)).Encode()}
	return catalog
}
