package gateway

import (
	"sync"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// maxBacklog is how many messages wait for a client that has no stream open.
const maxBacklog = 64

// A sink takes messages for a client without blocking.
type sink interface {
	Send(*wire.Message) error
}

// A stream carries a session's messages that belong to no request: stdout, or the
// GET stream of Streamable HTTP (2025-11-25, "Listening for Messages from the Server").
type stream struct {
	mu      sync.Mutex
	out     sink
	backlog []*wire.Message
	closed  bool
}

// Send writes the message, or keeps it until the client opens a stream.
func (s *stream) Send(m *wire.Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return errSessionEnded
	case s.out != nil:
		return s.out.Send(m)
	case len(s.backlog) == maxBacklog:
		return upstream.ErrNoChannel
	}
	for _, waiting := range s.backlog {
		if m.Params == nil && m.ID == nil && waiting.Method == m.Method {
			return nil // one notification that a list changed is enough
		}
	}
	s.backlog = append(s.backlog, m)
	return nil
}

// attach sends messages to out, until the returned function is called.
func (s *stream) attach(out sink) (detach func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.backlog {
		_ = out.Send(m) // a stream that fails is about to be detached
	}
	s.out, s.backlog = out, nil
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.out == out {
			s.out = nil
		}
	}
}

// attached returns where messages go, or nil.
func (s *stream) attached() sink {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.out
}

func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed, s.backlog = true, nil
}
