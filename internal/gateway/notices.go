package gateway

import (
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Notify implements upstream.Channel, for messages that belong to no call. A modern client has no place for them.
func (s *session) Notify(server, method string, params wire.Value) {
	if isClosed(s.begun) {
		s.notifyOn(s, s.legacyPeer(), server, method, params)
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
		params = s.wrapTaskID(server, params)
	}
	// A client that has stopped reading loses notifications, and holds nobody else back.
	_ = out.Send(&wire.Message{Method: method, Params: s.wrapRelatedTask(peer, server, params)})
}

// receiveNotice takes a client's notification or reply.
func (s *session) receiveNotice(m *wire.Message) {
	switch m.Method {
	case "":
		s.receiveAnswer(m)
	case wire.Initialized:
		if s.peer.Load() != nil {
			s.endHandshake()
		}
	case wire.Cancelled:
		s.cancelRequest(m.Params)
	case wire.Progress:
		s.receiveProgress(m.Params)
	case wire.TaskStatus:
		if in := s.snapshot().instance(s.clientTaskServer(m.Params.Get("taskId").Text())); in != nil {
			in.Notify(s, m.Method, m.Params)
		}
	case wire.RootsChanged:
		for _, in := range s.snapshot().instances {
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

// cancelRequest does nothing if two open requests have the id: some clients
// share a session between conversations, and the other's must go on.
func (s *session) cancelRequest(params wire.Value) {
	id := params.Get("requestId")
	s.mu.Lock()
	defer s.mu.Unlock()
	var named *request
	for _, r := range s.requests {
		if string(r.message.ID) == string(id) || id.IsString() && r.message.ID.Is(id.Text()) {
			if named != nil {
				return
			}
			named = r
		}
	}
	if named != nil {
		named.cancel(cancellation(params.Get("reason").Text()))
	}
}
