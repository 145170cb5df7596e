package gateway

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/maitre-mcp/maitre/internal/transport"
	"github.com/maitre-mcp/maitre/internal/wire"
)

// oldSessionKey names the session in the endpoint of the HTTP+SSE transport.
const oldSessionKey = "sessionId"

func acceptsEvents(w http.ResponseWriter, r *http.Request) bool {
	if strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
		return true
	}
	w.Header().Set("Allow", http.MethodPost)
	Refuse(w, http.StatusMethodNotAllowed, nil, wire.Errorf(wire.CodeInvalidRequest,
		"this is an MCP endpoint: give its URL to an MCP client. A GET must accept text/event-stream"))
	return false
}

// streamSession carries what belongs to no request of a Streamable HTTP session.
func (g endpoint) streamSession(w http.ResponseWriter, r *http.Request) {
	if !acceptsEvents(w, r) {
		return
	}
	s := g.sessionOf(w, r, nil)
	if s == nil {
		return
	}
	defer s.done()
	response := transport.NewResponse(w, r, maxUnsent)
	detach := s.attach(response)
	response.Start()
	s.holdOpen(response)
	detach()
	response.Finish(http.StatusOK)
}

func (s *session) holdOpen(response *transport.Response) {
	select {
	case <-response.Done():
	case <-s.ctx.Done():
	}
}

// streamOld opens a session of the 2024-11-05 transport, which lasts as long as its stream.
func (g endpoint) streamOld(w http.ResponseWriter, r *http.Request) {
	if !acceptsEvents(w, r) {
		return
	}
	s, err := g.openSession(g.profile)
	if err != nil {
		Refuse(w, http.StatusServiceUnavailable, nil, err)
		return
	}
	response := transport.NewResponse(w, r, maxUnsent)
	s.attach(oldStream{response})
	endpoint := url.URL{Path: r.URL.Path, RawQuery: oldSessionKey + "=" + s.id}
	response.SendEvent("endpoint", endpoint.String())
	s.holdOpen(response)
	s.end()
	response.Finish(http.StatusOK)
}

// An oldStream carries replies too.
type oldStream struct{ response *transport.Response }

func (o oldStream) Send(m *wire.Message) error { return o.response.Send(m) }

func (g endpoint) postOld(w http.ResponseWriter, r *http.Request, body []byte) {
	var stream sink
	s := g.sessions.use(r.URL.Query().Get(oldSessionKey), g.profile)
	if s != nil {
		defer s.done()
		s.mu.Lock()
		stream = s.stream
		s.mu.Unlock()
	}
	if _, old := stream.(oldStream); !old {
		Refuse(w, http.StatusNotFound, nil, wire.Errorf(wire.CodeInvalidRequest, "the session has ended; open the event stream again"))
		return
	}
	s.receive(body, stream, r.Header.Clone())
	w.WriteHeader(http.StatusAccepted)
}
