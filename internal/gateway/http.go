package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"mime"
	"net/http"

	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// An endpoint is the gateway as it is reached at one profile's URL, by one user.
type endpoint struct {
	*Gateway
	profile string
	user    *auth.Identity // nil without auth
}

// ServeProfile is the MCP endpoint of a profile, or of the default menu for
// the empty name: Streamable HTTP for both eras, and the old HTTP+SSE. Its
// caller checks Host and Origin.
func (g *Gateway) ServeProfile(w http.ResponseWriter, r *http.Request, profile string) {
	if e, ok := g.authorize(w, r, profile); ok {
		e.serve(w, r)
	}
}

func (g endpoint) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		g.post(w, r)
		return
	}
	version := wire.Revision(headerOf(r.Header, wire.HeaderVersion))
	switch id := headerOf(r.Header, wire.HeaderSession); {
	case g.forwardToReplica(w, r, nil):
	case r.Method == http.MethodGet && id != "":
		g.streamSession(w, r)
	case r.Method == http.MethodGet && version < wire.Rev20250326:
		g.streamSSE(w, r)
	case r.Method == http.MethodDelete && id != "":
		if s := g.sessionOf(w, r, nil); s != nil {
			s.end()
			w.WriteHeader(http.StatusNoContent)
		}
	default:
		w.Header().Set("Allow", http.MethodPost)
		Refuse(w, http.StatusMethodNotAllowed, nil, wire.Errorf(wire.CodeInvalidRequest, "without a session, this endpoint takes only POST"))
	}
}

// Refuse answers an HTTP request with a JSON-RPC error.
func Refuse(w http.ResponseWriter, status int, id wire.Value, err error) {
	reply := wire.Failure(id, err)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	_, _ = w.Write(reply.AppendTo(nil)) // it fails only if the client has gone
}

// refusalStatus is the status for a request that was not accepted.
func refusalStatus(err error) int {
	switch {
	case errors.Is(err, errDraining):
		return http.StatusServiceUnavailable
	case errors.Is(err, errSessionEnded), errors.Is(err, errSessionMoves):
		return http.StatusNotFound
	case wire.CodeOf(err) == wire.CodeBusy:
		return http.StatusTooManyRequests
	}
	return http.StatusBadRequest
}

func (g endpoint) readBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	if kind := headerOf(r.Header, "Content-Type"); kind != "application/json" {
		// A web page can post other types without asking first.
		if parsed, _, _ := mime.ParseMediaType(kind); parsed != "application/json" {
			Refuse(w, http.StatusUnsupportedMediaType, nil, wire.Errorf(wire.CodeInvalidRequest, "send Content-Type: application/json"))
			return nil, false
		}
	}
	body, err := transport.ReadBody(w, r, g.cfg.Load().MaxMessageSize)
	if err != nil {
		status := http.StatusBadRequest
		if _, tooLarge := errors.AsType[*transport.TooLargeError](err); tooLarge {
			status = http.StatusRequestEntityTooLarge
		}
		Refuse(w, status, nil, wire.Errorf(wire.CodeInvalidRequest, "%v", err))
	}
	return body, err == nil
}

func (g endpoint) post(w http.ResponseWriter, r *http.Request) {
	body, ok := g.readBody(w, r)
	if !ok || g.forwardToReplica(w, r, body) {
		return
	}
	if r.URL.RawQuery != "" && r.URL.Query().Has(sseSessionKey) {
		g.postSSE(w, r, body)
		return
	}
	if wire.IsBatch(body) {
		g.postBatch(w, r, body)
		return
	}
	m, err := wire.Parse(body)
	switch version := m.Params.Get("_meta", wire.MetaVersion); {
	case err != nil:
		Refuse(w, http.StatusBadRequest, m.ID, err)
	case isModern(m.Method, version, r.Header):
		g.postModern(w, r, m, version)
	case m.Method == wire.Initialize && m.IsRequest():
		g.postInitialize(w, r, m)
	default:
		if s := g.sessionOf(w, r, m.ID); s != nil {
			defer s.done(r.Context())
			g.postLegacy(s.session, w, r, m)
		}
	}
}

// isModern tells a message's era. version is the one in its _meta.
func isModern(method string, version wire.Value, header http.Header) bool {
	return method == wire.Discover || version != nil ||
		method != wire.Initialize && headerOf(header, wire.HeaderSession) == "" && wire.Revision(headerOf(header, wire.HeaderVersion)).Modern()
}

// headerOf is Header.Get for a name that is known to be in its canonical form.
func headerOf(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// sessionOf returns the session that a request names, in use, or refuses the request.
func (g endpoint) sessionOf(w http.ResponseWriter, r *http.Request, requestID wire.Value) *tableEntry {
	id, version := headerOf(r.Header, wire.HeaderSession), wire.Revision(headerOf(r.Header, wire.HeaderVersion))
	if id == "" {
		Refuse(w, http.StatusBadRequest, requestID, wire.Errorf(wire.CodeInvalidRequest,
			"the request needs the %s header that initialize gave, or the _meta of revision %s", wire.HeaderSession, wire.Latest))
		return nil
	}
	if version != "" && !version.Known() {
		Refuse(w, http.StatusBadRequest, requestID, wire.Errorf(wire.CodeInvalidRequest,
			"maitre does not speak revision %q; send the one that initialize agreed on", version))
		return nil
	}
	s := g.sessions.use(r.Context(), id, g.profile, g.user)
	if s == nil {
		Refuse(w, http.StatusNotFound, requestID, wire.Errorf(wire.CodeInvalidRequest, "the session has ended; send initialize to start another"))
	}
	return s
}

// openSession returns a new session, in use.
func (g endpoint) openSession(connected context.Context) (*tableEntry, error) {
	if g.isDraining() {
		return nil, errDraining
	}
	s := g.newSession(overHTTP, g.profile, g.user)
	s.id = g.options.Replicas.Tag(rand.Text())
	return g.sessions.add(connected, s)
}

func (g endpoint) postInitialize(w http.ResponseWriter, r *http.Request, m *wire.Message) {
	s, err := g.openSession(r.Context())
	if err != nil {
		Refuse(w, http.StatusServiceUnavailable, m.ID, err)
		return
	}
	defer s.done(r.Context())
	s.watches.add(g.options.Auth.WatchLatest(s.User.Load, func(cause error) { // the latest key that it was used with
		s.requests.cancelAll(cause)
		s.end()
	}))
	w.Header().Set(wire.HeaderSession, s.id)
	g.postLegacy(s.session, w, r, m)
	if !s.handshake.hasBegun() {
		s.end()
	}
}

func (g endpoint) postLegacy(s *session, w http.ResponseWriter, r *http.Request, m *wire.Message) {
	if !m.IsRequest() {
		s.receiveOneWay(m)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	// In these revisions a dropped stream is no cancellation.
	s.answerOverHTTP(context.Background(), w, r, m, g.user)
}

func (g endpoint) postModern(w http.ResponseWriter, r *http.Request, m *wire.Message, version wire.Value) {
	if !m.IsRequest() {
		w.WriteHeader(http.StatusAccepted) // no notification has a meaning here
		return
	}
	if version.IsString() {
		if err := checkMirrored(r.Header, wire.HeaderVersion, version.Text()); err != nil {
			Refuse(w, http.StatusBadRequest, m.ID, err)
			return
		}
	}
	s := g.newSession(stateless, g.profile, g.user)
	g.untagState(m)
	s.holders.Store(1)
	defer s.release()
	s.answerOverHTTP(r.Context(), w, r, m, g.user)
}

func (s *session) answerOverHTTP(parent context.Context, w http.ResponseWriter, r *http.Request, m *wire.Message, user *auth.Identity) {
	response := transport.NewResponse(w, r, maxUnsent)
	request, err := s.accept(parent, m, response, &sender{r.Header, user})
	if err != nil {
		err = s.asSessionEnd(err)
		status := refusalStatus(err)
		if status == http.StatusBadRequest && s.kind != stateless {
			status = http.StatusOK // legacy clients read no body beside another status
		}
		response.Finish(status, wire.Failure(m.ID, err))
		return
	}
	request.serve(func(reply *wire.Message) {
		if reply == nil {
			reply = revokedReply(request)
		}
		if reply == nil {
			response.Start()
			response.Finish(http.StatusOK)
		} else {
			response.Finish(s.statusOf(reply), s.tagState(reply))
		}
	})
}

func (s *session) statusOf(reply *wire.Message) int {
	if s.kind != stateless || reply.Error == nil {
		return http.StatusOK
	}
	switch wire.DecodeError(reply.Error).Code {
	case wire.CodeMethodNotFound:
		return http.StatusNotFound
	case wire.CodeHeaderMismatch, wire.CodeMissingCapability, wire.CodeUnsupportedVersion:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

func (g endpoint) postBatch(w http.ResponseWriter, r *http.Request, body []byte) {
	s := g.sessionOf(w, r, nil)
	if s == nil {
		return
	}
	defer s.done(r.Context())
	g.traffic.calls.Add(1)
	defer g.traffic.calls.Add(-1)
	response := transport.NewResponse(w, r, maxUnsent)
	wait, err := s.startBatch(body, response, &sender{r.Header, g.user})
	if err != nil {
		response.Finish(refusalStatus(err), wire.Failure(nil, err))
		return
	}
	response.FinishBatch(wait())
}
