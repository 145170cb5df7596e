package gateway

import (
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Notify implements upstream.Channel, for messages that belong to no call. A modern client has no place for them.
func (s *session) Notify(server, method string, params wire.Value) {
	if s.handshake.ended.Load() {
		s.notifyOn(&s.stream, s.handshake.peer(), server, method, params)
	}
}

func (s *session) notifyOn(out sink, peer bridge.Peer, server, method string, params wire.Value) {
	switch method {
	case wire.LogMessage:
		if !peer.WantsLog(params.Get("level").Text()) {
			return
		}
	case wire.TaskStatus, wire.ElicitationComplete:
		if peer.Revision != wire.Rev20251125 {
			return
		}
		params = s.tasks.wrapTaskID(server, params)
	}
	// A client that has stopped reading loses notifications, and holds nobody else back.
	_ = out.Send(&wire.Message{Method: method, Params: s.tasks.wrapRelatedTask(peer, server, params)})
}

// receiveOneWay takes a client's notification or reply.
func (s *session) receiveOneWay(m *wire.Message) {
	switch m.Method {
	case "":
		s.questions.receiveAnswer(m)
	case wire.Initialized:
		if s.handshake.hasBegun() {
			s.endHandshake()
		}
	case wire.Cancelled:
		s.requests.cancel(m.Params.Get("requestId"), cancellation(m.Params.Get("reason").Text()))
	case wire.Progress:
		s.questions.receiveProgress(m.Params)
	case wire.TaskStatus:
		if in := s.Snapshot().Instance(s.tasks.clientTaskServer(m.Params.Get("taskId").Text())); in != nil {
			in.Notify(s, m.Method, m.Params)
		}
	case wire.RootsChanged:
		for _, in := range s.Snapshot().Instances {
			in.Notify(s, m.Method, m.Params)
		}
	}
}

// A cancellation is a client's wish to end a request, with its reason.
type cancellation string

func (c cancellation) Error() string {
	if c == "" {
		return "the client cancelled the request"
	}
	return string(c)
}
