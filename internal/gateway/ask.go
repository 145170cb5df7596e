package gateway

import (
	"context"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// streamWait is how long a question outside any call waits for the client to open its stream.
const streamWait = 10 * time.Second

// An ask is a request to a legacy client that waits for its answer.
type ask struct {
	answer   chan *wire.Message
	progress func(params wire.Value)
}

// Ask implements upstream.Channel, for questions that belong to no call.
func (s *session) Ask(ctx context.Context, q upstream.Question) (wire.Value, error) {
	if s.peer.Load() == nil {
		return nil, upstream.ErrNoChannel
	}
	for deadline := time.Now().Add(streamWait); !s.isListening(); {
		if time.Now().After(deadline) {
			return nil, upstream.ErrNoChannel
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-s.ctx.Done():
			return nil, errSessionEnded
		}
	}
	return s.askOn(ctx, s, nil, q)
}

func (s *session) isListening() bool {
	if !isClosed(s.begun) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stream != nil
}

// askOn sends a question on out, or failing that on the session's own stream.
// It gives up with ErrNoChannel if withdrawn is closed.
func (s *session) askOn(ctx context.Context, out sink, withdrawn <-chan struct{}, q upstream.Question) (wire.Value, error) {
	peer := s.legacyPeer()
	if err := peer.CanAnswer(q.Method, q.Params); err != nil {
		return nil, err
	}
	if s.local != nil {
		return s.local.answer(ctx, withdrawn, q)
	}
	if err := s.checkClientTask(q); err != nil {
		return nil, err
	}
	id, pending, params := s.register(q)
	defer s.unregister(id)
	params = s.wrapRelatedTask(peer, q.Server, bridge.Question(peer.Revision, q.Method, params))
	question := &wire.Message{ID: id, Method: q.Method, Params: params}
	if out.Send(question) != nil && (!s.isListening() || s.Send(question) != nil) {
		return nil, upstream.ErrNoChannel
	}

	err := upstream.ErrNoChannel
	select {
	case answer := <-pending.answer:
		result, err := answer.Outcome()
		return s.vetClientTasks(q, s.unwrapRelatedTask(q.Server, result)), err
	case <-s.ctx.Done():
		return nil, errSessionEnded
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-withdrawn:
	}
	notice := &wire.Message{Method: wire.Cancelled, Params: wire.EmptyObject.With("requestId", id)}
	if out.Send(notice) != nil {
		_ = s.Send(notice) // the question's answer is ignored in any case
	}
	return nil, err
}

// register gives the question an id, which is also its progress token, since two servers may pick the same one.
func (s *session) register(q upstream.Question) (id wire.Value, pending *ask, params wire.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastAsk++
	id, pending, params = wire.Int(s.lastAsk), &ask{answer: make(chan *wire.Message, 1)}, q.Params
	if token := params.Get("_meta", wire.MetaProgressToken); token != nil && q.Progress != nil {
		params = params.WithPath([]string{"_meta", wire.MetaProgressToken}, id)
		pending.progress = func(report wire.Value) { q.Progress(report.With(wire.MetaProgressToken, token)) }
	}
	if s.asks == nil {
		s.asks = map[string]*ask{}
	}
	s.asks[string(id)] = pending
	return id, pending, params
}

func (s *session) unregister(id wire.Value) *ask {
	s.mu.Lock()
	defer s.mu.Unlock()
	pending := s.asks[string(id)]
	delete(s.asks, string(id))
	return pending
}

func (s *session) receiveAnswer(m *wire.Message) {
	if pending := s.unregister(m.ID); pending != nil {
		pending.answer <- m
	}
}

func (s *session) receiveProgress(params wire.Value) {
	s.mu.Lock()
	pending := s.asks[string(params.Get(wire.MetaProgressToken))]
	s.mu.Unlock()
	if pending != nil && pending.progress != nil {
		pending.progress(params)
	}
}

// failAsks ends the open questions of a client that can no longer answer.
func (s *session) failAsks() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, pending := range s.asks {
		pending.answer <- wire.Failure(wire.Value(id), errSessionEnded)
	}
	s.asks = nil
}
