package gateway

import (
	"context"
	"sync/atomic"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A sharedStream serves a transport on which all replies share one stream: stdio, or HTTP+SSE.
type sharedStream struct {
	sink
	session      *session
	order        callOrder
	workers      workerPool
	initializing atomic.Pointer[pendingInitialize] // the last that came
}

// refuse answers a message that cannot be read. If it was an answer, the question fails instead.
func (s *sharedStream) refuse(partial *wire.Message, cause error) {
	if partial.IsReply() {
		if pending := s.session.questions.unregister(partial.ID); pending != nil {
			pending.answer <- wire.Failure(partial.ID, cause)
			return
		}
	}
	if !partial.IsNotification() || wire.CodeOf(cause) == wire.CodeParse {
		_ = s.Send(wire.Failure(partial.ID, cause)) // it fails only if the client has gone
	}
}

// receive takes one of the client's messages. All but a ping waits for initialize.
func (s *sharedStream) receive(data []byte, from *sender) {
	if wire.IsBatch(data) {
		s.awaitInitialize()
		wait, err := s.session.startBatch(data, s.sink, from)
		if err != nil {
			s.refuse(new(wire.Message), err)
			return
		}
		s.session.gateway.traffic.calls.Add(1)
		go func() {
			defer s.session.gateway.traffic.calls.Add(-1)
			if replies := wait(); len(replies) > 0 {
				_ = s.Send(transport.Batch(replies)) // it fails only if the client has gone
			}
		}()
		return
	}
	m, err := wire.Parse(data)
	if m.Method != wire.Ping {
		s.awaitInitialize()
	}
	if err == nil && !m.IsRequest() {
		s.session.receiveOneWay(m)
		return
	}
	var r *request
	if err == nil {
		r, err = s.session.accept(context.Background(), m, s.sink, from)
	}
	switch {
	case err != nil:
		s.refuse(m, err)
	case m.Method == wire.Initialize:
		o := &pendingInitialize{done: make(chan struct{})}
		r.wait, o.stopWaiting = context.WithCancel(r.ctx)
		s.initializing.Store(o)
		go func() {
			defer close(o.done)
			r.serve(r.reply)
		}()
	default:
		if bridge.Asks(m.Method) {
			r.turn = s.order.join()
		}
		s.workers.serve(r)
	}
}

// A pendingInitialize is one that may be waiting for servers.
type pendingInitialize struct {
	done        chan struct{}
	stopWaiting context.CancelFunc // has it answered without them
}

func (s *sharedStream) awaitInitialize() {
	if o := s.initializing.Load(); o != nil {
		<-o.done
	}
}

func (r *request) reply(m *wire.Message) {
	if m != nil {
		_ = r.out.Send(m) // it fails only if the client has gone
	}
}
