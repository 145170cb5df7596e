package upstream

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	// abandonedGrace is how long a cancelled call still counts as open, since
	// the server may not have heard yet.
	abandonedGrace = 2 * time.Second
)

var (
	errNobody    = errors.New("no client has a call open, so there is nobody to ask")
	errAmbiguous = errors.New("several clients have calls open and nothing says whose this is; " +
		"set instances: session for this server in maitre's config")
)

// An owner is the client that a server's message is for, with the calls that
// it may belong to, likeliest first.
type owner struct {
	client Channel
	calls  []*exchange
}

// ownerOf ties a server's message to one client, or refuses. It never guesses:
// a wrong guess would show one user's data to another.
func (c *conn) ownerOf(m *wire.Message, during wire.Value) (owner, error) {
	if x := c.find(during); x != nil && x.request.Client != nil {
		return owner{x.request.Client, []*exchange{x}}, nil
	}
	client, certain := c.in.introduction().client, true
	if key, named := claimKeyOf(m); client == nil && named {
		claim, ok := c.claimed(key)
		if !ok {
			return owner{}, errNobody
		}
		client = claim.client
	}
	if client == nil {
		if during != nil {
			return owner{}, errNobody // its own call is over, so it is none of those still open
		}
		certain = false
	}

	c.mu.Lock()
	var calls []*exchange
	for _, x := range c.open {
		switch {
		case x.request.Client == nil:
		case client == nil || x.request.Client == client:
			client, calls = x.request.Client, append(calls, x)
		case !certain:
			c.mu.Unlock()
			return owner{}, errAmbiguous
		}
	}
	contested := !certain && c.abandonedByOtherThan(client)
	c.mu.Unlock()
	switch {
	case client == nil:
		return owner{}, errNobody
	case contested:
		return owner{}, errAmbiguous
	}
	return owner{client, likeliestFirst(calls)}, nil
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
	if client == nil {
		return
	}
	if len(c.abandoned)%64 == 63 {
		maps.DeleteFunc(c.abandoned, func(_ Channel, at time.Time) bool { return time.Since(at) > abandonedGrace })
	}
	c.abandoned[client] = time.Now()
}

// abandonedByOtherThan needs c.mu held.
func (c *conn) abandonedByOtherThan(client Channel) bool {
	for other, at := range c.abandoned {
		if other != client && time.Since(at) <= abandonedGrace {
			return true
		}
	}
	return false
}
