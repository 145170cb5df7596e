package upstream

import (
	"maps"
	"strconv"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const maxClaims = 1 << 16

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
