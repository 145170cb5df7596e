package gateway

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/maitre-mcp/maitre/internal/identity/oauth"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// withLogin runs try, and once more if it lacked a login that the user then makes.
// The server did not act on the first. A client that cannot be asked gets the link in the error.
func (r *request) withLogin(ctx context.Context, try func() error) error {
	err := try()
	if failure, ok := errors.AsType[*upstream.Failure](err); ok && failure.Login != nil && askForLogin(ctx, r, failure) {
		return try()
	}
	return err
}

func askForLogin(ctx context.Context, r *request, failure *upstream.Failure) (made bool) {
	needed := failure.Login
	link := needed.Account.Link()
	if link == "" || !bridge.Asks(r.message.Method) {
		return false
	}
	id := wire.String(rand.Text())
	params := wire.Object{}.Set("mode", wire.String("url")).Set("elicitationId", id).Set("url", wire.String(link)).
		Set("message", wire.String("Log in to "+failure.Server+": "+needed.Problem+"."))
	ctx, cancel := context.WithTimeout(ctx, oauth.LoginTimeout)
	defer cancel()
	answer, err := r.channel.Ask(ctx, upstream.Question{Method: wire.Elicit, Params: params.Encode()})
	if err != nil || !answer.Get("action").Is("accept") || needed.Account.Await(ctx, needed.Login) != nil {
		return false
	}
	if r.peer.Revision == wire.Rev20251125 {
		r.channel.Notify("", wire.ElicitationComplete, wire.EmptyObject.With("elicitationId", id))
	}
	return true
}

// toolBehindLogin stands in for a tool that a server may have, if its list cannot be read
// without a login. The step awaitServer then meets the need for one, or finds the real tool.
func (r *route) toolBehindLogin(name string) *menu.Tool {
	for _, in := range r.snapshot.Instances {
		if failure := in.LastFailure(); failure != nil && failure.Login != nil && mayOffer(r.snapshot.Config.Server(in.Name()), name) {
			return &menu.Tool{Name: name, Original: name, Server: in.Name()}
		}
	}
	return nil
}

// serveLogin answers the one tool that a server has until its user has logged in.
func serveLogin(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		r, server := c.request, c.Tool.Server
		if c.Tool.Original != upstream.LoginTool || !r.snapshot.Catalog(server).NeedsLogin {
			return next(ctx, c)
		}
		if _, err := r.acquireInstance(ctx, server); err != nil {
			return nil, err
		}
		done := wire.TextBlock("The user is logged in to " + server + ", and its tools are offered now.")
		return wire.EmptyObject.With("content", wire.Array(done)), nil
	}
}
