package gateway

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// sseSessionKey names the session in the endpoint of the HTTP+SSE transport.
const sseSessionKey = "sessionId"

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
	detach := s.stream.attach(response)
	response.Start()
	s.holdWhileAdmitted(response.Done(), s.ctx.Done())
	detach()
	response.Finish(http.StatusOK)
}

// streamSSE opens a session of the 2024-11-05 transport, which lasts as long as its stream.
func (g endpoint) streamSSE(w http.ResponseWriter, r *http.Request) {
	if !acceptsEvents(w, r) {
		return
	}
	s, err := g.openSession(r.Context())
	if err != nil {
		Refuse(w, http.StatusServiceUnavailable, nil, err)
		return
	}
	response := transport.NewResponse(w, r, maxUnsent)
	stream := &sharedStream{sink: response, session: s.session}
	defer stream.workers.close()
	s.stream.attach(stream)
	endpoint := url.URL{Path: g.publicPath() + r.URL.Path, RawQuery: sseSessionKey + "=" + s.id}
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

func (g endpoint) postSSE(w http.ResponseWriter, r *http.Request, body []byte) {
	var stream *sharedStream
	if s := g.sessions.use(r.Context(), r.URL.Query().Get(sseSessionKey), g.profile, g.user); s != nil {
		defer s.done(r.Context())
		stream, _ = s.stream.attached().(*sharedStream)
	}
	if stream == nil {
		Refuse(w, http.StatusNotFound, nil, wire.Errorf(wire.CodeInvalidRequest, "the session has ended; open the event stream again"))
		return
	}
	stream.receive(body, &sender{r.Header.Clone(), g.user})
	w.WriteHeader(http.StatusAccepted)
}
