package upstream

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// abandonedGrace is how long a cancelled call still counts as open, since the server may not have heard yet.
const abandonedGrace = 2 * time.Second

var (
	errNobody    = errors.New("no client has a call open, so there is nobody to ask")
	errAmbiguous = errors.New("several clients have calls open and nothing says whose this is; " +
		"set instances: session for this server in maitre's config")
)

// A recipient is the client that a server's message is for, with the calls that
// it may belong to, likeliest first.
type recipient struct {
	client Channel
	calls  []*exchange
}

// recipientOf ties a server's message to one client, or refuses. It never guesses:
// a wrong guess would show one user's data to another. during is the request on whose stream it came, if any.
func (c *conn) recipientOf(m *wire.Message, during wire.Value) (recipient, error) {
	if x := c.find(during); x != nil && x.request.Client != nil {
		return recipient{x.request.Client, []*exchange{x}}, nil
	}
	client := c.client.downstream().client
	if key, named := routeKeyOf(m); client == nil && named {
		route, ok := c.routes.find(key)
		if !ok {
			return recipient{}, errNobody
		}
		client = route.client
	}
	certain := client != nil
	if !certain && during != nil {
		return recipient{}, errNobody // its call is over, so it is none of those still open
	}
	var calls []*exchange
	for _, x := range c.openExchanges() {
		switch {
		case x.request.Client == nil:
		case client == nil || x.request.Client == client:
			client, calls = x.request.Client, append(calls, x)
		case !certain:
			return recipient{}, errAmbiguous
		}
	}
	switch {
	case client == nil:
		return recipient{}, errNobody
	case !certain && c.abandonedByOtherThan(client):
		return recipient{}, errAmbiguous
	}
	return recipient{client, likeliestFirst(calls)}, nil
}

// likeliestFirst puts recent calls first, and those that already wait for an answer last.
func likeliestFirst(calls []*exchange) []*exchange {
	slices.SortFunc(calls, func(a, b *exchange) int { return int(b.id - a.id) })
	if i := slices.IndexFunc(calls, func(x *exchange) bool { return !x.isAsking() }); i > 0 {
		calls[0], calls[i] = calls[i], calls[0]
	}
	return calls
}

// abandon notes that a client's call ended without a reply. c.mu is held.
func (c *conn) abandon(client Channel) {
	if len(c.abandoned)%64 == 63 {
		maps.DeleteFunc(c.abandoned, func(_ Channel, at time.Time) bool { return time.Since(at) > abandonedGrace })
	}
	c.abandoned[client] = time.Now()
}

func (c *conn) abandonedByOtherThan(client Channel) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for other, at := range c.abandoned {
		if other != client && time.Since(at) <= abandonedGrace {
			return true
		}
	}
	return false
}
