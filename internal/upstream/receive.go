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
	c.routes.learnFromReply(x, m)
	x.finish(c.withoutCredentials(m, x.request), nil)
}

func (c *conn) receiveNotification(m *wire.Message, during wire.Value) {
	switch m.Method {
	case wire.Progress:
		c.receiveProgress(m.Params)
	case wire.ToolsChanged:
		c.catalog.markStale(true, wire.Tools)
	case wire.PromptsChanged:
		c.catalog.markStale(true, wire.Prompts)
	case wire.ResourcesChanged:
		c.catalog.markStale(true, wire.Resources, wire.Templates)
	case wire.ResourceUpdated:
		c.subs.publish(Topic{URI: m.Params.Get("uri").Text()}, m.Method, withoutMeta(m.Params, wire.MetaSubscriptionID))
	case wire.TaskChanged:
		c.subs.publish(Topic{Task: m.Params.Get("taskId").Text()}, m.Method, withoutMeta(m.Params, wire.MetaSubscriptionID))
	case wire.ListenAcknowledged:
		if x := c.find(m.Params.Get("_meta", wire.MetaSubscriptionID)); x != nil && x.request.Method == wire.Listen {
			x.notify(c.Name(), m.Method, m.Params)
		}
	case wire.Cancelled:
		c.receiveCancellation(m.Params.Get("requestId"))
	default:
		c.forward(m, during)
	}
}

func withoutMeta(object wire.Value, key string) wire.Value {
	return object.Update("_meta", func(meta wire.Value) wire.Value { return bridge.WithoutKeys(meta, key) })
}

func (c *conn) receiveProgress(params wire.Value) {
	token := params.Get(wire.MetaProgressToken)
	if route, ok := c.routes.find(routeKey{routeProgress, string(token)}); ok {
		route.client.Notify(c.Name(), wire.Progress, params.With(wire.MetaProgressToken, route.token))
	} else if x := c.find(token); x != nil {
		x.madeProgress(c.server().Timeout)
		x.notify(c.Name(), wire.Progress, params)
	}
}

// receiveCancellation ends a listen stream of a modern server (MCP 2026-07-28, basic/patterns/cancellation),
// or withdraws a question of a legacy one.
func (c *conn) receiveCancellation(id wire.Value) {
	if c.negotiatedRevision().Modern() {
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

// forward gives a log message, or any other notification, to the one client that it can be for.
func (c *conn) forward(m *wire.Message, during wire.Value) {
	to, err := c.recipientOf(m, during)
	switch {
	case err != nil:
		if m.Method == wire.LogMessage {
			c.log.debug(string(m.Params)) // not kept with stderr, which a crash may show to a caller
		}
	case len(to.calls) > 0:
		to.calls[0].notify(c.Name(), m.Method, m.Params)
	default:
		to.client.Notify(c.Name(), m.Method, m.Params)
	}
	c.routes.releaseAfter(m)
}

// Reject implements transport.Receiver.
func (c *conn) Reject(partial *wire.Message, cause error) {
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
	c.log.add(string(line)) // whole, so that a secret is masked before the line is cut
	if !c.noisy.Swap(true) {
		go c.log.warn("it writes text that is not MCP on stdout; maitre skips such lines and keeps them with its stderr")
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
