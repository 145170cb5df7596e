package upstream

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// feedWait bounds each step of telling a server what to report.
const feedWait = 2 * time.Second

// A Topic is a resource or a modern task whose changes can be watched.
type Topic struct{ URI, Task string }

// A Watcher gets a topic's events. Event must not block.
type Watcher struct {
	Event func(method string, params wire.Value)
}

// Watch reports a topic's changes to w until Unwatch, across restarts. The
// server hears of a topic once, however many watch it.
func (in *Instance) Watch(ctx context.Context, topic Topic, w *Watcher) error {
	err := in.watch(ctx, topic, w)
	if next := in.successor.Load(); next != nil { // a reload may have handed over without w
		return next.Watch(ctx, topic, w)
	}
	return err
}

func (in *Instance) watch(ctx context.Context, topic Topic, w *Watcher) error {
	ctx, cancel := context.WithTimeout(ctx, min(in.server().Timeout, in.server().StartTimeout))
	defer cancel()
	c, err := in.acquire(ctx)
	if err != nil {
		return err
	}
	in.subscribe.Lock()
	defer in.subscribe.Unlock()
	if in.setWatching(topic, w, true) {
		if err := c.report(ctx, topic, wire.Subscribe); err != nil {
			in.setWatching(topic, w, false)
			return in.outcomeOf(c, err)
		}
	}
	return nil
}

// Unwatch undoes Watch.
func (in *Instance) Unwatch(topic Topic, w *Watcher) {
	in.subscribe.Lock()
	defer in.subscribe.Unlock()
	if next := in.successor.Load(); next != nil {
		next.Unwatch(topic, w)
	}
	if c := in.live.Load(); in.setWatching(topic, w, false) && c != nil {
		ctx, cancel := context.WithTimeout(in.ctx, feedWait)
		defer cancel()
		_ = c.report(ctx, topic, wire.Unsubscribe) // events that still come reach nobody
	}
}

// setWatching reports whether w was the topic's first watcher, or its last.
func (in *Instance) setWatching(topic Topic, w *Watcher, watching bool) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	watchers, known := in.watchers[topic]
	if watching {
		if !known {
			in.watchers[topic] = map[*Watcher]struct{}{}
		}
		in.watchers[topic][w] = struct{}{}
		return !known
	}
	if delete(watchers, w); len(watchers) == 0 {
		delete(in.watchers, topic)
		return known
	}
	return false
}

func (in *Instance) topics() []Topic {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.SortedFunc(maps.Keys(in.watchers), func(a, b Topic) int { return strings.Compare(a.URI+a.Task, b.URI+b.Task) })
}

// publishEvent also reaches those who watch a resource that the changed one is part of.
func (in *Instance) publishEvent(topic Topic, method string, params wire.Value) {
	in.mu.Lock()
	watchers := maps.Clone(in.watchers[topic])
	for i := range len(topic.URI) {
		if !strings.ContainsRune("/#?", rune(topic.URI[i])) {
			continue
		}
		for _, whole := range [...]string{topic.URI[:i], topic.URI[:i+1]} {
			for w := range in.watchers[Topic{URI: whole}] {
				if watchers == nil {
					watchers = map[*Watcher]struct{}{}
				}
				watchers[w] = struct{}{}
			}
		}
	}
	in.mu.Unlock()
	for w := range watchers {
		w.Event(method, params)
	}
}

func (c *conn) report(ctx context.Context, topic Topic, method string) error {
	if c.hello.revision.Modern() {
		return c.listen(ctx)
	}
	_, err := c.ask(ctx, c.hello.revision, method, wire.Object{}.Set("uri", wire.String(topic.URI)))
	return err
}

// resume tells a new connection what the last one had been told.
func (in *Instance) resume(ctx context.Context, c *conn) {
	ctx, cancel := context.WithTimeout(ctx, feedWait)
	defer cancel()
	var err error
	if c.hello.revision.Modern() {
		err = c.listen(ctx)
	} else {
		for _, topic := range in.topics() {
			err = errors.Join(err, c.report(ctx, topic, wire.Subscribe))
		}
		in.mu.Lock()
		level := in.logLevel
		in.mu.Unlock()
		c.setLevel(ctx, level)
	}
	if err != nil && c.ctx.Err() == nil {
		in.warn("it will not report changes: " + err.Error())
	}
}

// RequestLogLevel makes a legacy server log at this level, unless it already logs
// more. Each client's own level is applied where that client is attached.
func (in *Instance) RequestLogLevel(ctx context.Context, level string) {
	if in.introduction().client == nil && bridge.Severity(level) > bridge.Severity("info") {
		level = "info" // others, who chose no level, keep getting what is usual
	}
	in.mu.Lock()
	lower := in.logLevel == "" || bridge.Severity(level) < bridge.Severity(in.logLevel)
	if lower {
		in.logLevel = level
	}
	in.mu.Unlock()
	if c := in.live.Load(); lower && c != nil {
		ctx, cancel := context.WithTimeout(ctx, feedWait)
		defer cancel()
		c.setLevel(ctx, level)
	}
}

func (c *conn) setLevel(ctx context.Context, level string) {
	if level != "" && !c.hello.revision.Modern() && c.hello.capabilities.Get("logging").IsSet() {
		// A server that refuses keeps its own level, which harms no call.
		_, _ = c.ask(ctx, c.hello.revision, wire.SetLevel, wire.Object{}.Set("level", wire.String(level)))
	}
}

// A feed is a modern connection's subscriptions/listen stream.
type feed struct {
	mu    sync.Mutex // held while one stream replaces another
	close context.CancelFunc
}

// An acknowledgement is the Channel of a listen request.
type acknowledgement chan error

func (a acknowledgement) settle(err error) {
	select {
	case a <- err:
	default:
	}
}

func (a acknowledgement) Notify(string, string, wire.Value) { a.settle(nil) }

func (acknowledgement) Ask(context.Context, Question) (wire.Value, error) { return nil, ErrNoChannel }

// listen opens a stream for all that is wanted now. A filter cannot be
// edited, so the old stream is closed only once the new one stands.
func (c *conn) listen(ctx context.Context) error {
	c.feed.mu.Lock()
	defer c.feed.mu.Unlock()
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
		case <-time.After(feedWait):
		case <-ctx.Done():
		}
	}
	if c.feed.close != nil {
		c.feed.close()
	}
	c.feed.close = closeStream
	return nil
}

func (c *conn) keepListening(ctx context.Context, request *Request, acknowledged acknowledgement) {
	for backoff := firstBackoff; ; backoff = min(2*backoff, 5*time.Second) {
		reply, err := c.roundTrip(ctx, c.hello.revision, request)
		if err == nil {
			_, err = reply.Outcome()
		}
		acknowledged.settle(err)
		if !pause(ctx, backoff) {
			return
		}
		// Changes may have been missed meanwhile.
		c.in.markStale(wire.Tools, wire.Prompts, wire.Resources, wire.Templates)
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
	for _, topic := range c.in.topics() {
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
