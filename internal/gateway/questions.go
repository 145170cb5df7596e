package gateway

import (
	"context"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// streamWait is how long a question outside any call waits for the client to open its stream.
const streamWait = 10 * time.Second

// questions are a session's open requests to its legacy client.
type questions struct {
	// answer, if set, takes them in place of the wire. It gives up when withdrawn is closed.
	answer func(ctx context.Context, withdrawn <-chan struct{}, q upstream.Question) (wire.Value, error)

	mu     sync.Mutex
	open   map[string]*openQuestion // by id
	lastID int64
}

type openQuestion struct {
	answer   chan *wire.Message
	progress func(params wire.Value)
}

// Ask implements upstream.Channel, for questions that belong to no call.
func (s *session) Ask(ctx context.Context, q upstream.Question) (wire.Value, error) {
	if !s.handshake.hasBegun() {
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
	return s.askOn(ctx, &s.stream, nil, q)
}

func (s *session) isListening() bool { return s.handshake.ended.Load() && s.stream.attached() != nil }

// askOn sends a question on out, or failing that on the session's own stream.
// It gives up with ErrNoChannel if withdrawn is closed.
func (s *session) askOn(ctx context.Context, out sink, withdrawn <-chan struct{}, q upstream.Question) (wire.Value, error) {
	peer := s.handshake.peer()
	if err := peer.CanAnswer(q.Method, q.Params); err != nil {
		return nil, err
	}
	if s.questions.answer != nil {
		return s.questions.answer(ctx, withdrawn, q)
	}
	if err := s.tasks.checkClientTask(q); err != nil {
		return nil, err
	}
	id, pending, params := s.questions.register(q)
	defer s.questions.unregister(id)
	params = s.tasks.wrapRelatedTask(peer, q.Server, bridge.Question(peer.Revision, q.Method, params))
	question := &wire.Message{ID: id, Method: q.Method, Params: params}
	if out.Send(question) != nil && (!s.isListening() || s.stream.Send(question) != nil) {
		return nil, upstream.ErrNoChannel
	}

	err := upstream.ErrNoChannel
	select {
	case answer := <-pending.answer:
		result, err := answer.Outcome()
		return s.tasks.filterClientTasks(q, s.tasks.unwrapRelatedTask(q.Server, result)), err
	case <-s.ctx.Done():
		return nil, errSessionEnded
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-withdrawn:
	}
	notice := &wire.Message{Method: wire.Cancelled, Params: wire.EmptyObject.With("requestId", id)}
	if out.Send(notice) != nil {
		_ = s.stream.Send(notice) // the question's answer is ignored in any case
	}
	return nil, err
}

// register gives the question an id, which is also its progress token, since two servers may pick the same one.
func (qs *questions) register(q upstream.Question) (id wire.Value, pending *openQuestion, params wire.Value) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	qs.lastID++
	id, pending, params = wire.Int(qs.lastID), &openQuestion{answer: make(chan *wire.Message, 1)}, q.Params
	if token := params.Get("_meta", wire.MetaProgressToken); token != nil && q.Progress != nil {
		params = params.WithPath([]string{"_meta", wire.MetaProgressToken}, id)
		pending.progress = func(report wire.Value) { q.Progress(report.With(wire.MetaProgressToken, token)) }
	}
	if qs.open == nil {
		qs.open = map[string]*openQuestion{}
	}
	qs.open[string(id)] = pending
	return id, pending, params
}

func (qs *questions) unregister(id wire.Value) *openQuestion {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	pending := qs.open[string(id)]
	delete(qs.open, string(id))
	return pending
}

func (qs *questions) receiveAnswer(m *wire.Message) {
	if pending := qs.unregister(m.ID); pending != nil {
		pending.answer <- m
	}
}

func (qs *questions) receiveProgress(params wire.Value) {
	qs.mu.Lock()
	pending := qs.open[string(params.Get(wire.MetaProgressToken))]
	qs.mu.Unlock()
	if pending != nil && pending.progress != nil {
		pending.progress(params)
	}
}

// failAll ends the open questions of a client that can no longer answer.
func (qs *questions) failAll() {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for id, pending := range qs.open {
		pending.answer <- wire.Failure(wire.Value(id), errSessionEnded)
	}
	qs.open = nil
}
