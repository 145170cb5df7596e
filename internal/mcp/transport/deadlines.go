package transport

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"time"
)

const (
	stallLimit          = 30 * time.Second
	writeStep           = 512 << 10 // what a client must take within stallLimit
	minBodyRate         = 16 << 10  // bytes a second, so that a trickle cannot hold a request open
	maxPreallocatedBody = 256 << 10 // a Content-Length from a client that is taken at its word
)

// lingerLimit is how long the rest of an oversized body is read and thrown away.
const lingerLimit = 500 * time.Millisecond

// ReadBody reads a request's body. One over the limit gives a *TooLargeError,
// without being kept, and one that stalls gives an error that
// wraps os.ErrDeadlineExceeded.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	// A small body has what is left of NewServer's deadline, which saves setting another.
	body, paced := io.Reader(r.Body), r.ContentLength < 0 || r.ContentLength > minBodyRate || r.ProtoMajor > 1
	if paced {
		body = &deadlineReader{w: w, body: r.Body}
	}
	data, err := readAll(body, r.ContentLength, maxPreallocatedBody, orUnlimited(limit))
	if err == nil {
		if paced {
			_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
		}
		return data, nil
	}
	if _, tooLarge := errors.AsType[*TooLargeError](err); tooLarge && r.Header.Get("Expect") == "" {
		// Closing on a client that is still writing resets the connection, and it never sees the refusal.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(lingerLimit))
		_, _ = io.Copy(io.Discard, r.Body)
	}
	// Or net/http would wait for the rest of the body before it sent the refusal.
	w.Header().Set("Connection", "close")
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("the request's body arrived too slowly: %w", os.ErrDeadlineExceeded)
	}
	return nil, err
}

// A deadlineReader fails when a body stalls or trickles.
type deadlineReader struct {
	w    http.ResponseWriter
	body io.Reader
	due  time.Time
}

func (p *deadlineReader) Read(buf []byte) (int, error) {
	if latest := time.Now().Add(stallLimit); p.due.IsZero() || p.due.After(latest) {
		p.due = latest
	}
	_ = http.NewResponseController(p.w).SetReadDeadline(p.due) // a recorder has no deadlines
	n, err := p.body.Read(buf)
	p.due = p.due.Add(time.Duration(n) * time.Second / minBodyRate)
	return n, err
}

// A deadlineWriter fails when a client stops reading.
type deadlineWriter struct{ w http.ResponseWriter }

func (p deadlineWriter) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		p.setDeadline(time.Now().Add(stallLimit))
		var n int
		n, err = p.w.Write(data[written:min(written+writeStep, len(data))])
		written += n
	}
	return written, err
}

func (p deadlineWriter) flush() error {
	p.setDeadline(time.Now().Add(stallLimit))
	err := http.NewResponseController(p.w).Flush()
	if err == nil {
		p.setDeadline(time.Time{})
	}
	return err
}

func (p deadlineWriter) setDeadline(deadline time.Time) {
	_ = http.NewResponseController(p.w).SetWriteDeadline(deadline) // a recorder has no deadlines
}

const (
	idleLimit      = 2 * time.Minute
	maxHeaderBytes = 256 << 10
)

// NewServer returns a server for handlers that use ReadBody. A request's headers
// and a small body share one deadline, which ends when the body has been read.
func NewServer(handler http.Handler, logger *slog.Logger) *http.Server {
	return &http.Server{
		Handler: handler, ReadTimeout: stallLimit, IdleTimeout: idleLimit, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
}
