package rawclient

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
)

// A Call is a request under way.
type Call struct {
	Request rpc.Message

	client *Client
	hangUp func() // closes the response stream; nil unless on Streamable HTTP
	status atomic.Int64
	once   sync.Once
	reply  rpc.Message
	done   chan struct{}
}

// Wait returns the reply, or an error reply with code 0 if none comes.
func (c *Call) Wait() rpc.Message {
	limit := time.NewTimer(Patience)
	defer limit.Stop()
	select {
	case <-c.done:
	case <-c.client.ctx.Done():
		c.fail("the connection ended")
	case <-limit.C:
		c.fail("no reply in " + Patience.String())
	}
	return c.reply
}

// Done is closed when Wait would return at once.
func (c *Call) Done() <-chan struct{} { return c.done }

// Status returns the HTTP status of the request's POST, or 0.
func (c *Call) Status() int { return int(c.status.Load()) }

// Cancel withdraws the request in the way of the client's revision and transport.
func (c *Call) Cancel() {
	if c.client.Revision == rpc.Modern && c.hangUp != nil {
		c.hangUp()
		return
	}
	c.client.Notify("notifications/cancelled", rpc.F(`{"requestId":%s,"reason":"no longer wanted"}`, c.Request.ID))
}

// HangUp closes the request's Streamable HTTP response, whatever the revision.
func (c *Call) HangUp() { c.hangUp() }

// finish reports whether this was the first reply.
func (c *Call) finish(reply rpc.Message) (first bool) {
	c.once.Do(func() {
		c.reply, first = reply, true
		close(c.done)
	})
	return first
}

func (c *Call) fail(why string) {
	select {
	case <-c.done:
	default:
		c.finish(rpc.Parse(rpc.Failure(c.Request.ID, 0, "rawclient: "+why))[0])
	}
}
