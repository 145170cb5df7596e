package upstream

import (
	"errors"
	"fmt"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Receive implements transport.Receiver.
func (c *conn) Receive(m *wire.Message, during wire.Value) {
	switch {
	case m.IsReply():
		c.receiveReply(m, during)
	case m.IsRequest():
		c.receiveQuestion(c.withoutCredentials(m, nil), during)
	default:
		c.receiveNotification(c.withoutCredentials(m, nil), during)
	}
}

func (c *conn) receiveReply(m *wire.Message, during wire.Value) {
	id := m.ID
	if !id.IsSet() {
		id = during // an error that could not name its request
	}
	x := c.find(id)
	if x == nil {
		return // late, for a call that was given up
	}
	c.claimFromReply(x, m)
	x.finish(c.withoutCredentials(m, x.request), nil)
}

func (c *conn) receiveNotification(m *wire.Message, during wire.Value) {
	in := c.in
	switch m.Method {
	case wire.Progress:
		c.receiveProgress(m.Params)
	case wire.ToolsChanged:
		in.markAnnounced(wire.Tools)
	case wire.PromptsChanged:
		in.markAnnounced(wire.Prompts)
	case wire.ResourcesChanged:
		in.markAnnounced(wire.Resources, wire.Templates)
	case wire.ResourceUpdated:
		in.publishEvent(Topic{URI: m.Params.Get("uri").Text()}, m.Method, withoutSubscription(m.Params))
	case wire.TaskChanged:
		in.publishEvent(Topic{Task: m.Params.Get("taskId").Text()}, m.Method, withoutSubscription(m.Params))
	case wire.ListenAcknowledged:
		if x := c.find(m.Params.Get("_meta", wire.MetaSubscriptionID)); x != nil && x.request.Method == wire.Listen {
			x.notify(in.Name(), m.Method, m.Params)
		}
	case wire.Cancelled:
		c.receiveCancellation(m.Params.Get("requestId"))
	default:
		c.passOn(m, during)
	}
}

func withoutSubscription(params wire.Value) wire.Value {
	return params.Update("_meta", func(meta wire.Value) wire.Value {
		return bridge.WithoutKeys(meta, wire.MetaSubscriptionID)
	})
}

func (c *conn) receiveProgress(params wire.Value) {
	token := params.Get(wire.MetaProgressToken)
	if claim, ok := c.claimed(claimKey{claimProgress, string(token)}); ok {
		claim.client.Notify(c.in.Name(), wire.Progress, params.With(wire.MetaProgressToken, claim.token))
	} else if x := c.find(token); x != nil {
		x.madeProgress(c.in.server().Timeout)
		x.notify(c.in.Name(), wire.Progress, params)
	}
}

func (c *conn) receiveCancellation(id wire.Value) {
	if c.speaks().Modern() {
		if x := c.find(id); x != nil && x.request.Method == wire.Listen {
			x.finish(wire.Success(id, wire.EmptyObject), nil)
		}
		return
	}
	c.mu.Lock()
	cancel := c.asked[string(id)]
	c.mu.Unlock()
	if cancel != nil {
		cancel()
	}
}

// passOn gives a log message, or any other notification, to the one client that it can be for.
func (c *conn) passOn(m *wire.Message, during wire.Value) {
	owner, err := c.ownerOf(m, during)
	switch {
	case err != nil:
		if m.Method == wire.LogMessage {
			c.in.debug(string(m.Params)) // not kept with stderr, which a crash may show to a caller
		}
	case len(owner.calls) > 0:
		owner.calls[0].notify(c.in.Name(), m.Method, m.Params)
	default:
		owner.client.Notify(c.in.Name(), m.Method, m.Params)
	}
	c.releaseClaims(m)
}

// Reject implements transport.Receiver.
func (c *conn) Reject(partial *wire.Message, cause error) {
	if partial == nil {
		partial = new(wire.Message)
	}
	if partial.IsRequest() {
		go c.post(wire.Failure(partial.ID, cause))
		return
	}
	if x := c.find(partial.ID); x != nil && partial.IsReply() {
		if _, tooLarge := errors.AsType[*transport.TooLargeError](cause); !tooLarge {
			cause = errors.New("its reply is malformed: " + cause.Error()) // not wrapped: it is no error of the server's
		}
		x.finish(nil, cause)
		return
	}
	c.Noise(fmt.Appendf(nil, "(a message was skipped: %v)", cause))
}

// Noise implements transport.Receiver.
func (c *conn) Noise(line []byte) {
	c.in.keepOutput(string(line)) // whole, so that a secret is masked before the line is cut
	if !c.noisy.Swap(true) {
		go c.in.warn("it writes text that is not MCP on stdout; maitre skips such lines and keeps them with its stderr")
	}
}

// Closed implements transport.Receiver.
func (c *conn) Closed(cause error) {
	if errors.Is(cause, transport.ErrSessionLost) {
		c.retire() // open calls learn it for themselves, and only they know whether they ran
		return
	}
	c.fail(cause)
}
