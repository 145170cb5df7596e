package gateway

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// maxSubscriptions bounds the resources that one session or listen can watch.
const maxSubscriptions = 10000

// watches are what a legacy session has asked to be told of, each with the function that stops it.
type watches struct {
	mu     sync.Mutex
	byURI  map[string]func()
	others []func()
	closed bool
}

// add has stop called when the session ends.
func (w *watches) add(stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		go stop()
	} else {
		w.others = append(w.others, stop)
	}
}

// swap sets or, with nil, removes a subscription. It returns the one to stop, if any.
func (w *watches) swap(uri string, stop func()) (old func(), err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	old = w.byURI[uri]
	switch {
	case w.closed:
		return stop, nil
	case stop == nil:
		delete(w.byURI, uri)
	case len(w.byURI) >= maxSubscriptions:
		return stop, wire.Errorf(wire.CodeBusy, "this session has %d subscriptions; end one first", maxSubscriptions)
	case w.byURI == nil:
		w.byURI = map[string]func(){uri: stop}
	default:
		w.byURI[uri] = stop
	}
	return old, nil
}

func (w *watches) set(uri string, stop func()) error {
	old, err := w.swap(uri, stop)
	if old != nil {
		old()
	}
	return err
}

func (w *watches) close() {
	w.mu.Lock()
	stops := slices.AppendSeq(w.others, maps.Values(w.byURI))
	w.byURI, w.others, w.closed = nil, nil, true
	w.mu.Unlock()
	for _, stop := range stops {
		stop()
	}
}

// watchResource sends a resource's updates to tell, under the URI that the client knows.
func watchResource(ctx context.Context, r *request, uri string, tell func(method string, params wire.Value)) (stop func(), err error) {
	server, original, err := findResource(ctx, r, uri)
	if err != nil {
		return nil, err
	}
	return watch(ctx, r, server, upstream.Topic{URI: original}, func(method string, params wire.Value) {
		if uri != original {
			params = params.With("uri", wire.String(uri+strings.TrimPrefix(params.Get("uri").Text(), original)))
		}
		tell(method, params)
	})
}

func watch(ctx context.Context, r *request, server string, topic upstream.Topic, event func(string, wire.Value)) (stop func(), err error) {
	in, err := r.acquireInstance(ctx, server)
	if err != nil {
		return nil, err
	}
	watcher := &upstream.Watcher{Event: event}
	if err := in.Watch(ctx, topic, watcher); err != nil {
		return nil, bridge.Error(r.peer.Revision, r.snapshot.Catalog(server).Revision, r.message.Method, err)
	}
	return func() { in.Unwatch(topic, watcher) }, nil
}

func subscribe(ctx context.Context, r *request) (wire.Value, error) {
	uri, err := r.text("uri")
	if err != nil {
		return nil, err
	}
	s := r.session
	stop, err := watchResource(ctx, r, uri, func(method string, params wire.Value) {
		_ = s.stream.Send(&wire.Message{Method: method, Params: params}) // lost only on a client that is not reading
	})
	if err != nil {
		return nil, err
	}
	return wire.EmptyObject, s.watches.set(uri, stop)
}

func unsubscribe(_ context.Context, r *request) (wire.Value, error) {
	uri, err := r.text("uri")
	if err != nil {
		return nil, err
	}
	return wire.EmptyObject, r.session.watches.set(uri, nil)
}
