package gateway

import (
	"context"
	"sync"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A listener is a modern client's subscriptions/listen stream (2026-07-28, Subscriptions).
type listener struct {
	request *request
	stops   []func()

	mu      sync.Mutex
	open    bool
	waiting []*wire.Message // events that came before the acknowledgement, which must be first
	ended   bool
}

func (l *listener) tag(params wire.Value) wire.Value {
	return params.WithPath([]string{"_meta", wire.MetaSubscriptionID}, l.request.message.ID)
}

func (l *listener) tell(method string, params wire.Value) {
	l.mu.Lock()
	defer l.mu.Unlock()
	m := &wire.Message{Method: method, Params: l.tag(params)}
	switch {
	case l.ended:
	case l.open:
		_ = l.request.out.Send(m) // lost only on a client that is not reading
	case len(l.waiting) < maxBacklog:
		l.waiting = append(l.waiting, m)
	}
}

func (l *listener) acknowledge(agreed wire.Object) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.request.out.Send(&wire.Message{
		Method: wire.ListenAcknowledged, Params: l.tag(wire.EmptyObject.With("notifications", agreed.Encode())),
	})
	for _, m := range l.waiting {
		_ = l.request.out.Send(m) // it fails only if the acknowledgement did
	}
	l.open, l.waiting = true, nil
	return err
}

func (l *listener) end() {
	l.mu.Lock()
	l.ended = true
	l.mu.Unlock()
	for _, stop := range l.stops {
		stop()
	}
}

func listen(ctx context.Context, r *request) (wire.Value, error) {
	filter := r.params.Get("notifications")
	if !filter.IsObject() {
		return nil, wire.Errorf(wire.CodeInvalidParams, "subscriptions/listen needs params.notifications, an object")
	}
	if filter.Get("taskIds") != nil {
		if err := r.needTasksExtension(); err != nil {
			return nil, err
		}
	}
	l := &listener{request: r}
	defer l.end()
	agreed := l.followLists(filter)
	agreed = agreed.Set("resourceSubscriptions", l.watchEach(filter.Get("resourceSubscriptions"), func(uri string) (func(), error) {
		return watchResource(ctx, r, uri, l.tell)
	}))
	agreed = agreed.Set("taskIds", l.watchEach(filter.Get("taskIds"), func(id string) (func(), error) {
		return watchTask(ctx, r, id, l.tell)
	}))
	if err := l.acknowledge(agreed); err != nil {
		return nil, wire.Errorf(wire.CodeInvalidRequest, "the stream cannot be opened: %v", err)
	}
	r.session.holdWhileAdmitted(ctx.Done(), r.session.gateway.Draining())
	return l.tag(nil), nil
}

func (l *listener) followLists(filter wire.Value) (agreed wire.Object) {
	wanted := map[string]bool{}
	for _, kind := range wire.Lists {
		if key := kind.Capability + "ListChanged"; filter.Get(key).IsTrue() {
			wanted[kind.Changed], agreed = true, agreed.Set(key, wire.True)
		}
	}
	if len(wanted) > 0 {
		l.stops = append(l.stops, l.request.session.Follow(wire.Latest, func(notification string) {
			if wanted[notification] {
				l.tell(notification, nil)
			}
		}))
	}
	return agreed
}

// watchEach returns those of the names that could be watched.
func (l *listener) watchEach(names wire.Value, watch func(string) (func(), error)) wire.Value {
	seen := map[string]bool{}
	return names.MapItems(func(name wire.Value) wire.Value {
		if !name.IsString() || seen[name.Text()] || len(l.stops) >= maxSubscriptions {
			return nil
		}
		seen[name.Text()] = true
		stop, err := watch(name.Text())
		if err != nil {
			return nil
		}
		l.stops = append(l.stops, stop)
		return name
	})
}
