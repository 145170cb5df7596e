package replica

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// What a forwarded request says of the client's own connection.
const (
	headerRemote = "Maitre-Remote-Addr"
	headerTLS    = "Maitre-Tls"
)

const (
	writeWait = time.Minute // for a client that has stopped reading
	writeSize = 64 << 10    // so that a slow one has that long for each piece
)

// Why Forward did not bring a whole answer. After the first two, the request was not sent.
var (
	// ErrGone means that the request is this replica's to answer: it names no other that lives.
	ErrGone    = errors.New("the replica has gone")
	ErrUnknown = errors.New("the replica for this request cannot be found while the database is away; try again")
	// ErrCut means that an event stream has begun, and broke off between two events.
	ErrCut  = errors.New("the replica that was serving this request has stopped; it may or may not have been carried out")
	errLost = errors.New(ErrCut.Error())
)

type forwardedKey struct{}

// asFromClient makes a forwarded request look as it did to the first replica.
func asFromClient(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.WithContext(context.WithValue(r.Context(), forwardedKey{}, true))
		r.RemoteAddr, r.TLS = r.Header.Get(headerRemote), nil
		if r.Header.Get(headerTLS) == "true" {
			r.TLS = &tls.ConnectionState{HandshakeComplete: true}
		}
		r.Header.Del(headerRemote)
		r.Header.Del(headerTLS)
		next.ServeHTTP(w, r)
	})
}

// IsOther reports whether r should go to owner. No request is forwarded twice.
func (m *Mesh) IsOther(r *http.Request, owner string) bool {
	return m != nil && owner != "" && owner != m.id && r.Context().Value(forwardedKey{}) == nil
}

// Forward has owner answer r, whose body is given apart. With an error other than ErrCut, it has written nothing.
func (m *Mesh) Forward(w http.ResponseWriter, r *http.Request, owner string, body io.Reader) error {
	p, err := m.find(owner)
	if err != nil {
		return err
	}
	response, err := m.send(p, r, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return relay(w, response)
}

// HandOver is Forward to any replica that takes the request, for one that is shutting down.
func (m *Mesh) HandOver(w http.ResponseWriter, r *http.Request, body []byte) error {
	_ = m.list() // its successor may be new; failing that, those that are known will do
	for _, p := range m.known() {
		if !m.IsOther(r, p.ID) {
			break
		}
		response, err := m.send(p, r, bytes.NewReader(body))
		if errors.Is(err, ErrGone) {
			continue
		} else if err != nil {
			return err
		}
		if response.StatusCode != http.StatusServiceUnavailable {
			defer response.Body.Close()
			return relay(w, response)
		}
		response.Body.Close()
	}
	return ErrGone
}

func (m *Mesh) send(p *peer, r *http.Request, body io.Reader) (*http.Response, error) {
	out, err := http.NewRequestWithContext(r.Context(), r.Method, "https://replica"+r.URL.RequestURI(), body)
	if err != nil {
		return nil, err
	}
	out.Host, out.Header = r.Host, r.Header.Clone()
	// These apply to one connection only (RFC 9110, sections 7.6.1 and 10.1.1).
	for _, hop := range []string{"Connection", "Keep-Alive", "Proxy-Connection", "Te", "Trailer", "Upgrade", "Expect"} {
		out.Header.Del(hop)
	}
	out.Header.Set(headerRemote, r.RemoteAddr)
	out.Header.Set(headerTLS, fmt.Sprint(r.TLS != nil))
	response, err := p.transport.RoundTrip(out)
	if err == nil || r.Context().Err() != nil {
		return response, err
	}
	m.warnOnce(p, err)
	if errors.Is(err, ErrGone) {
		return nil, ErrGone
	}
	return nil, errLost // the cause may hold addresses, which are not a client's business
}

// warnOnce warns of each replica at most once a minute. A firewall looks the same as a crash, so it names both.
func (m *Mesh) warnOnce(p *peer, err error) {
	now := time.Now().Unix()
	if last := p.warnedAt.Load(); now-last >= 60 && p.warnedAt.CompareAndSwap(last, now) {
		m.logger.Warn(fmt.Sprintf("replica %s does not answer at %s (%v); if it is running, check replicas.advertise and the firewall", p.ID, p.Address, err))
	}
}

// relay holds back a reply that is not a stream until it is whole, so that an error can still take its place.
func relay(w http.ResponseWriter, response *http.Response) error {
	client := flushWriter{w, http.NewResponseController(w)}
	begin := func() {
		maps.Copy(w.Header(), response.Header)
		w.WriteHeader(response.StatusCode)
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		begin()
		return relayEvents(client, response.Body)
	}
	body, err := io.ReadAll(response.Body) // the other replica has bounded it
	if err != nil {
		return errLost
	}
	begin()
	for piece := range slices.Chunk(body, writeSize) {
		if _, err := client.Write(piece); err != nil {
			break // nobody is left to tell
		}
	}
	return nil
}

// relayEvents passes on only whole events, so that an error can follow the last.
func relayEvents(client io.Writer, stream io.Reader) error {
	lines := bufio.NewReader(stream)
	var event []byte
	for {
		if len(event) == 0 || bytes.HasSuffix(event, []byte("\n\n")) { // the first, empty write sends the headers
			if _, err := client.Write(event); err != nil {
				return nil // nobody is left to tell
			}
			event = nil
		}
		line, err := lines.ReadBytes('\n')
		event = append(event, line...)
		if errors.Is(err, io.EOF) && len(event) == 0 {
			return nil
		} else if err != nil {
			return ErrCut
		}
	}
}

// A flushWriter flushes each write, and gives it a deadline.
type flushWriter struct {
	w       io.Writer
	control *http.ResponseController
}

func (p flushWriter) Write(data []byte) (int, error) {
	_ = p.control.SetWriteDeadline(time.Now().Add(writeWait)) // without one, it only waits longer
	defer func() { _ = p.control.SetWriteDeadline(time.Time{}) }()
	n, err := p.w.Write(data)
	if err == nil {
		err = p.control.Flush()
	}
	return n, err
}
