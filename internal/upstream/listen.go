package upstream

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// subscribeWait bounds each step of telling a server what to report.
const subscribeWait = 2 * time.Second

// setSubscribed tells the server that a topic has been added or removed.
func (c *conn) setSubscribed(ctx context.Context, topic Topic, method string) error {
	if c.hello.revision.Modern() {
		return c.listen(ctx)
	}
	_, err := c.ask(ctx, c.hello.revision, method, wire.Object{}.Set("uri", wire.String(topic.URI)))
	return err
}

// resubscribe tells a new connection what the last one had been told.
func (c *conn) resubscribe(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, subscribeWait)
	defer cancel()
	var err error
	if c.hello.revision.Modern() {
		err = c.listen(ctx)
	} else {
		for _, topic := range c.subs.topics() {
			err = errors.Join(err, c.setSubscribed(ctx, topic, wire.Subscribe))
		}
		c.setLevel(ctx, c.subs.level())
	}
	if err != nil && c.ctx.Err() == nil {
		c.log.warn("it will not report changes: " + err.Error())
	}
}

func (c *conn) setLevel(ctx context.Context, level string) {
	if level != "" && !c.hello.revision.Modern() && c.hello.capabilities.Get("logging").IsSet() {
		ctx, cancel := context.WithTimeout(ctx, subscribeWait)
		defer cancel()
		// A server that refuses keeps the level that it has, which harms no call.
		_, _ = c.ask(ctx, c.hello.revision, wire.SetLevel, wire.Object{}.Set("level", wire.String(level)))
	}
}

// A listenStream is a modern connection's subscriptions/listen stream (MCP 2026-07-28, basic/patterns/subscriptions).
type listenStream struct {
	mu    sync.Mutex // held while one stream replaces another
	close context.CancelFunc
}

// An acknowledgement is the Channel of a listen request.
type acknowledgement chan error

func (a acknowledgement) Notify(string, string, wire.Value) { trySend(a, nil) }

func (acknowledgement) Ask(context.Context, Question) (wire.Value, error) { return nil, ErrNoChannel }

// listen opens a stream for all that is wanted now. A filter cannot be
// edited, so the old stream is closed only once the new one is acknowledged.
func (c *conn) listen(ctx context.Context) error {
	c.listening.mu.Lock()
	defer c.listening.mu.Unlock()
	streamCtx, closeStream := context.WithCancel(c.ctx)
	if request := c.listenRequest(); request != nil {
		acknowledged := make(acknowledgement, 1)
		request.Channel = acknowledged
		go c.keepListening(streamCtx, request, acknowledged)
		select {
		case err := <-acknowledged:
			if rpcError(err) != nil {
				closeStream()
				return err
			}
		case <-time.After(subscribeWait):
		case <-ctx.Done():
		}
	}
	if c.listening.close != nil {
		c.listening.close()
	}
	c.listening.close = closeStream
	return nil
}

func (c *conn) keepListening(ctx context.Context, request *Request, acknowledged acknowledgement) {
	for backoff := firstBackoff; ; backoff = min(2*backoff, 5*time.Second) {
		reply, err := c.roundTrip(ctx, c.hello.revision, request)
		if err == nil {
			_, err = reply.Outcome()
		}
		trySend(acknowledged, err)
		if !pause(ctx, backoff) {
			return
		}
		// Changes may have been missed meanwhile.
		c.catalog.markStale(false, wire.Tools, wire.Prompts, wire.Resources, wire.Templates)
	}
}

func (c *conn) listenRequest() *Request {
	var filter wire.Object
	for _, capability := range []string{"tools", "prompts", "resources"} {
		if c.hello.capabilities.Get(capability, "listChanged").IsTrue() {
			filter = filter.Set(capability+"ListChanged", wire.True)
		}
	}
	var uris, tasks []wire.Value
	for _, topic := range c.subs.topics() {
		if topic.Task != "" {
			tasks = append(tasks, wire.String(topic.Task))
		} else {
			uris = append(uris, wire.String(topic.URI))
		}
	}
	request := &Request{Method: wire.Listen}
	if uris != nil {
		filter = filter.Set("resourceSubscriptions", wire.Array(uris...))
	}
	if tasks != nil {
		filter = filter.Set("taskIds", wire.Array(tasks...))
		request.Peer = bridge.Peer{Revision: wire.Latest, Capabilities: bridge.WithTasksExtension(nil, true)}
	}
	if filter == nil {
		return nil
	}
	request.Params = wire.Object{}.Set("notifications", filter.Encode())
	return request
}
