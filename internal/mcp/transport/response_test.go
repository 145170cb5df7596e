package transport

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func TestResponseForms(t *testing.T) {
	reply, large := wire.Success(ping.ID, wire.EmptyObject), wire.Success(ping.ID, wire.String(strings.Repeat("x", 1<<20)))
	event := func(m *wire.Message) string { return "event: message\ndata: " + string(m.AppendTo(nil)) + "\n\n" }
	askFirst := func(s *Response) { _ = s.Send(ping); s.Finish(200, large) }
	for _, c := range []struct {
		accept string
		answer func(*Response)
		want   string
	}{
		{acceptBoth, func(s *Response) { s.Finish(200, reply) }, pong},
		{acceptBoth, func(s *Response) { s.FinishBatch([]*wire.Message{reply}) }, "[" + pong + "]"},
		{typeEvents, func(s *Response) { s.Finish(200, reply) }, event(reply)},
		{acceptBoth, askFirst, event(ping) + event(large)},
		{typeJSON, askFirst, string(large.AppendTo(nil))},
		{acceptBoth, func(s *Response) { time.Sleep(31 * time.Second); s.Finish(200, reply) }, ": keep-alive\n\n: keep-alive\n\n" + event(reply)},
	} {
		synctest.Test(t, func(t *testing.T) {
			w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil)
			r.Header.Set("Accept", c.accept)
			response := NewResponse(w, r, 0)
			if c.answer(response); w.Body.String() != c.want || response.Send(ping) == nil {
				t.Errorf("got %.80q, want %.80q", w.Body, c.want)
			}
		})
	}
}

// oneConn serves one in-memory connection, so that deadlines follow synctest's clock.
type oneConn struct{ conn net.Conn }

func (l *oneConn) Close() error   { return nil }
func (l *oneConn) Addr() net.Addr { return &net.TCPAddr{} }

func (l *oneConn) Accept() (conn net.Conn, err error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		err = net.ErrClosed
	}
	return conn, err
}

func TestStalledClientsAreLetGo(t *testing.T) {
	for rest, want := range map[string]string{
		"Content-Length: 9999\r\n\r\n": "max_message_size",
		"Content-Length: 9\r\n\r\n{":   "too slowly",
		"Transfer-Encoding: chunked\r\n\r\n20\r\n" + strings.Repeat("x", 32) + "\r\n": "max_message_size",
		"Content-Length: 2\r\n\r\n{}": ErrClientGone.Error(),
	} {
		synctest.Test(t, func(t *testing.T) {
			client, conn := net.Pipe()
			outcome := make(chan error)
			_ = NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, err := ReadBody(w, r, 10)
				if err == nil {
					response := NewResponse(w, r, 0)
					err = response.Send(ping)
					<-response.Done()
					err = errors.Join(err, response.Send(ping))
					response.Finish(http.StatusOK)
				}
				outcome <- err
			}), slog.Default()).Serve(&oneConn{conn})
			_, _ = io.WriteString(client, "POST / HTTP/1.1\r\nHost: localhost\r\n"+rest)
			if err := <-outcome; err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
			_ = client.Close()
			time.Sleep(time.Minute)
		})
	}
}

func TestTheDeadlineOnARequestDoesNotEndItsStream(t *testing.T) {
	for _, request := range []string{"POST / HTTP/1.1\r\nContent-Length: 2\r\nHost: h\r\n\r\n{}", "GET / HTTP/1.1\r\nHost: h\r\n\r\n"} {
		synctest.Test(t, func(t *testing.T) {
			client, conn := net.Pipe()
			outcome := make(chan error)
			_ = NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, err := ReadBody(w, r, 10)
				time.Sleep(time.Hour)
				outcome <- errors.Join(err, r.Context().Err())
			}), slog.Default()).Serve(&oneConn{conn})
			_, _ = io.WriteString(client, request)
			if err := <-outcome; err != nil {
				t.Errorf("%q: %v", request, err)
			}
			_ = client.Close()
			time.Sleep(time.Minute)
		})
	}
}

func TestGuard(t *testing.T) {
	for _, c := range []struct{ listen, host, origin, want string }{
		{"127.0.0.1:80", "localhost:80", "http://[::1]:3000", ""},
		{"127.0.0.1:80", "localhost.other.test", "", "http.allowed_hosts"},
		{"127.0.0.1:80", "192.0.2.1", "", "http.allowed_hosts"},
		{"127.0.0.1:80", "localhost", "https://other.test", "http.allowed_origins"},
		{"127.0.0.1:80", "localhost", "null", "http.allowed_origins"},
		{"127.0.0.1:80", "MCP.test:8", "https://app.test", ""},
		{":80", "192.0.2.1", "http://192.0.2.1", ""},
		{":80", "192.0.2.1", "http://192.0.2.2", "http.allowed_origins"},
		{":80", "other.test", "", "http.allowed_hosts"},
		{"box.test:80", "box.test:80", "", ""},
	} {
		r := &http.Request{Host: c.host, Header: http.Header{}}
		if c.origin != "" {
			r.Header.Set("Origin", c.origin)
		}
		err := NewGuard(c.listen, []string{"mcp.test"}, []string{"https://app.test:443/"}).Check(r)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
