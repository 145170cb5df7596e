package upstream

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/maitre-mcp/maitre/internal/wire"
)

const (
	// abandonedGrace is how long a cancelled call still counts as open, since
	// the server may not have heard yet.
	abandonedGrace = 2 * time.Second
	maxClaims      = 1 << 16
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

// A claim ties something that outlives its call to the client that made the
// call: a task of 2025-11-25, its progress token, or a URL elicitation.
type claim struct {
	client Channel
	token  wire.Value // the client's own progress token
	task   string
}

type claimKey struct {
	kind int
	id   string
}

const (
	claimTask = iota
	claimProgress
	claimElicitation
)

func claimKeyOf(m *wire.Message) (claimKey, bool) {
	switch m.Method {
	case wire.TaskStatus:
		return claimKey{claimTask, m.Params.Get("taskId").Text()}, true
	case wire.ElicitationComplete:
		return claimKey{claimElicitation, m.Params.Get("elicitationId").Text()}, true
	}
	task := m.Params.Get("_meta", wire.MetaRelatedTask, "taskId")
	return claimKey{claimTask, task.Text()}, task != nil
}

func (c *conn) claim(key claimKey, value claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if key.id != "" && len(c.claims) < maxClaims {
		c.claims[key] = value
	}
}

func (c *conn) claimed(key claimKey) (claim, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok := c.claims[key]
	return value, ok
}

// claimFromReply runs before the next message is read, which may already need the claim.
func (c *conn) claimFromReply(x *exchange, reply *wire.Message) {
	request := x.request
	switch {
	case request.Client == nil:
	case reply.Error != nil:
		for _, elicitation := range reply.Error.Get("data", "elicitations").Items() {
			c.claimElicitation(request.Client, request.Peer.Revision, elicitation)
		}
	case request.Method == wire.TasksResult || request.Method == wire.TasksCancel:
		c.endProgress(request.Params.Get("taskId").Text())
	case request.Params.Get("task") != nil:
		task := reply.Result.Get("task", "taskId").Text()
		c.claim(claimKey{claimTask, task}, claim{client: request.Client})
		if token := request.Params.Get("_meta").Get(wire.MetaProgressToken); token != nil && task != "" {
			c.claim(claimKey{claimProgress, strconv.Itoa(int(x.id))}, claim{request.Client, token.Compact(), task})
		}
	}
}

func (c *conn) claimElicitation(client Channel, revision wire.Revision, params wire.Value) {
	if revision == wire.Rev20251125 {
		c.claim(claimKey{claimElicitation, params.Get("elicitationId").Text()}, claim{client: client})
	}
}

// releaseClaims forgets what a notification has brought to an end.
func (c *conn) releaseClaims(m *wire.Message) {
	switch key, _ := claimKeyOf(m); {
	case m.Method == wire.ElicitationComplete:
		c.dropClaims(func(other claimKey, _ claim) bool { return other == key })
	case m.Method == wire.TaskStatus && isFinal(m.Params.Get("status")):
		c.endProgress(key.id)
	}
}

func isFinal(status wire.Value) bool {
	return status.Is("completed") || status.Is("failed") || status.Is("cancelled")
}

func (c *conn) endProgress(task string) {
	c.dropClaims(func(key claimKey, value claim) bool { return key.kind == claimProgress && value.task == task })
}

func (c *conn) dropClaims(drop func(claimKey, claim) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.claims, drop)
}

// Forget drops what the server's connection remembers of a client that has left.
func (in *Instance) Forget(client Channel) {
	if c := in.live.Load(); c != nil {
		c.dropClaims(func(_ claimKey, value claim) bool { return value.client == client })
	}
}
