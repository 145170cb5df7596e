package gateway

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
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
	defer s.done(r.Context())
	response := transport.NewResponse(w, r, maxUnsent)
	detach := s.attach(response)
	response.Start()
	s.holdWhileAdmitted(response.Done(), s.ctx.Done())
	detach()
	response.Finish(http.StatusOK)
}

// streamOld opens a session of the 2024-11-05 transport, which lasts as long as its stream.
func (g endpoint) streamOld(w http.ResponseWriter, r *http.Request) {
	if !acceptsEvents(w, r) {
		return
	}
	s, err := g.openSession(r.Context(), g.profile, g.user)
	if err != nil {
		Refuse(w, http.StatusServiceUnavailable, nil, err)
		return
	}
	response := transport.NewResponse(w, r, maxUnsent)
	s.attach(oldStream{response})
	endpoint := url.URL{Path: g.publicPath() + r.URL.Path, RawQuery: oldSessionKey + "=" + s.id}
	response.SendEvent("endpoint", endpoint.String())
	s.holdWhileAdmitted(response.Done(), s.ctx.Done())
	s.end()
	response.Finish(http.StatusOK)
}

// publicPath is what a proxy takes off the front of each path.
func (g *Gateway) publicPath() string {
	public, err := url.Parse(g.cfg.Load().HTTP.PublicURL)
	if err != nil {
		return ""
	}
	return public.Path
}

// An oldStream carries replies too.
type oldStream struct{ response *transport.Response }

func (o oldStream) Send(m *wire.Message) error { return o.response.Send(m) }

func (g endpoint) postOld(w http.ResponseWriter, r *http.Request, body []byte) {
	var stream sink
	s := g.sessions.use(r.Context(), r.URL.Query().Get(oldSessionKey), g.profile, g.user)
	if s != nil {
		defer s.done(r.Context())
		s.mu.Lock()
		stream = s.stream
		s.mu.Unlock()
	}
	if _, old := stream.(oldStream); !old {
		Refuse(w, http.StatusNotFound, nil, wire.Errorf(wire.CodeInvalidRequest, "the session has ended; open the event stream again"))
		return
	}
	s.receive(body, stream, &sender{r.Header.Clone(), g.user})
	w.WriteHeader(http.StatusAccepted)
}
