package upstream

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A Topic is a resource or a modern task whose changes can be watched.
type Topic struct{ URI, Task string }

// A Watcher gets a topic's events. Event must not block.
type Watcher struct {
	Event func(method string, params wire.Value)
}

type watcherSet map[*Watcher]struct{}

// subscriptions are what clients have asked one server to report: topics, and a log level.
// They outlive its connections.
type subscriptions struct {
	changing sync.Mutex // orders changes of topic, and is held while the server is told

	mu       sync.Mutex // covers all below
	watchers map[Topic]watcherSet
	logLevel string
}

func (s *subscriptions) subscribe(ctx context.Context, c *conn, topic Topic, w *Watcher) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if !s.add(topic, w) {
		return nil
	}
	if err := c.setSubscribed(ctx, topic, wire.Subscribe); err != nil {
		s.remove(topic, w)
		return c.callError(err)
	}
	return nil
}

func (s *subscriptions) unsubscribe(live func() *conn, topic Topic, w *Watcher) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if last, c := s.remove(topic, w), live(); last && c != nil {
		ctx, cancel := context.WithTimeout(c.ctx, subscribeWait)
		defer cancel()
		_ = c.setSubscribed(ctx, topic, wire.Unsubscribe) // events that still come reach nobody
	}
}

// add reports whether w is the topic's first watcher.
func (s *subscriptions) add(topic Topic, w *Watcher) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := s.watchers[topic] == nil
	if first {
		s.watchers[topic] = watcherSet{}
	}
	s.watchers[topic][w] = struct{}{}
	return first
}

// remove reports whether w was the topic's last watcher.
func (s *subscriptions) remove(topic Topic, w *Watcher) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	watchers, known := s.watchers[topic]
	delete(watchers, w)
	if len(watchers) == 0 {
		delete(s.watchers, topic)
	}
	return known && len(watchers) == 0
}

func (s *subscriptions) topics() []Topic {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Keys(s.watchers), func(a, b Topic) int { return strings.Compare(a.URI+a.Task, b.URI+b.Task) })
}

// publish also reaches those who watch a resource that the changed one is part of.
func (s *subscriptions) publish(topic Topic, method string, params wire.Value) {
	watchers := watcherSet{}
	s.mu.Lock()
	maps.Copy(watchers, s.watchers[topic])
	for i, char := range topic.URI {
		if strings.ContainsRune("/#?", char) {
			maps.Copy(watchers, s.watchers[Topic{URI: topic.URI[:i]}])
			maps.Copy(watchers, s.watchers[Topic{URI: topic.URI[:i+1]}])
		}
	}
	s.mu.Unlock()
	for w := range watchers {
		w.Event(method, params)
	}
}

func (s *subscriptions) level() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logLevel
}

// lowerLogLevel reports whether level asks for more messages than any before it.
func (s *subscriptions) lowerLogLevel(level string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	lower := s.logLevel == "" || bridge.Severity(level) < bridge.Severity(s.logLevel)
	if lower {
		s.logLevel = level
	}
	return lower
}

// handOver copies all to next, which nobody uses yet, and calls done before any further change.
func (s *subscriptions) handOver(next *subscriptions, done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for topic, watchers := range s.watchers {
		next.watchers[topic] = maps.Clone(watchers)
	}
	next.logLevel = s.logLevel
	done()
}
