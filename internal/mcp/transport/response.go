package transport

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	keepAliveEvery = 15 * time.Second
	smallReply     = 2 << 10 // net/http only buffers this much, so writing it cannot block
)

// Why a Response refuses a message.
var (
	ErrNoStream   = errors.New("the client does not accept text/event-stream")
	ErrClientGone = errors.New("the client has gone")
)

// A Response is the answer to one HTTP request: plain JSON if only the reply is
// sent, and an event stream otherwise. The handler must call Finish or
// FinishBatch before it returns, and set no header meanwhile.
type Response struct {
	w                      http.ResponseWriter
	request                *http.Request
	limit                  int64
	takesJSON, takesEvents bool

	mu                  sync.Mutex // never held during a write
	streaming, finished bool
	outbox              *Outbox
	keepAlive           *time.Timer
	alive               context.Context
	drop                context.CancelFunc

	writing         sync.Mutex // covers w and what follows; taken before mu
	begun, released bool
	writeErr        error
}

// NewResponse starts the answer to r. limit is how many bytes may wait for a slow client.
func NewResponse(w http.ResponseWriter, r *http.Request, limit int64) *Response {
	s := &Response{w: w, request: r, limit: limit}
	s.takesJSON, s.takesEvents = accepted(r.Header["Accept"])
	if s.takesEvents {
		s.mu.Lock()
		s.keepAlive = time.AfterFunc(keepAliveEvery, s.sendKeepAlive)
		s.mu.Unlock()
	}
	return s
}

// accepted reads an Accept header (RFC 9110, section 12.5.1).
func accepted(accept []string) (json, events bool) {
	if len(accept) == 1 && accept[0] == acceptBoth { // as nearly every client writes it
		return true, true
	}
	for _, list := range accept {
		for item := range strings.SplitSeq(list, ",") {
			mediaType, weight, _ := strings.Cut(item, ";")
			if q, ok := strings.CutPrefix(strings.TrimSpace(weight), "q="); ok && strings.Trim(q, "0.") == "" {
				continue
			}
			switch strings.ToLower(strings.TrimSpace(mediaType)) {
			case typeJSON, "application/*":
				json = true
			case typeEvents, "text/*":
				events = true
			case "*/*":
				return true, true
			}
		}
	}
	return json || !events, events || len(accept) == 0
}

// Send queues m on the response's event stream. It does not block, and any goroutine may call it.
func (s *Response) Send(m *wire.Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.finished:
		return ErrOutboxClosed
	case !s.takesEvents:
		return ErrNoStream
	case s.request.Context().Err() != nil || s.alive != nil && s.alive.Err() != nil:
		return ErrClientGone
	case s.outbox == nil:
		s.streaming = true
		s.outbox = NewOutbox(func(batch []*wire.Message) error { return s.stream("", batch, false) }, s.limit)
	}
	return s.outbox.Send(m)
}

// Start makes the response an event stream and sends its headers now.
func (s *Response) Start() { s.sendText("") }

// SendEvent writes an event that is not a message, ahead of any that are still queued.
func (s *Response) SendEvent(name, data string) {
	data = strings.NewReplacer("\r\n", "\ndata: ", "\r", "\ndata: ", "\n", "\ndata: ").Replace(data)
	s.sendText("event: " + name + "\ndata: " + data + "\n\n")
}

func (s *Response) sendKeepAlive() {
	// Behind a write in progress, a comment would only wait.
	if s.writing.TryLock() {
		s.writing.Unlock()
		s.sendText(": keep-alive\n\n")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.finished && s.request.Context().Err() == nil {
		s.keepAlive.Reset(keepAliveEvery)
	}
}

func (s *Response) sendText(text string) {
	s.mu.Lock()
	open := !s.finished
	s.streaming = s.streaming || open
	s.mu.Unlock()
	if open {
		_ = s.stream(text, nil, false) // a failure shows in Done
	}
}

// Done is closed when the client has gone, or was dropped for not reading.
func (s *Response) Done() <-chan struct{} {
	s.watch()
	return s.alive.Done()
}

// watch makes the context behind Done, which most responses never need.
func (s *Response) watch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.alive == nil {
		s.alive, s.drop = context.WithCancel(s.request.Context())
	}
}

// stream writes text and then messages as events. After the last, nothing touches w.
func (s *Response) stream(text string, messages []*wire.Message, last bool) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.released {
		return ErrOutboxClosed
	}
	s.released = last
	if s.writeErr == nil {
		// The end of the handler flushes the last events together with the end of the body.
		s.writeErr = s.writeEvents(text, messages, !last)
		if s.writeErr != nil {
			s.watch()
			s.drop()
		}
	}
	return s.writeErr
}

func (s *Response) writeEvents(text string, messages []*wire.Message, flush bool) error {
	if !s.begun {
		s.begun = true
		header := s.w.Header()
		header.Set("Content-Type", typeEvents)
		header.Set("Cache-Control", "no-cache, no-transform")
		header.Set("X-Accel-Buffering", "no")
		s.w.WriteHeader(http.StatusOK)
	}
	w := deadlineWriter{s.w}
	_, err := io.WriteString(w, text)
	if err == nil && len(messages) > 0 {
		err = writeFramed(w, messages, "event: message\ndata: ", "\n\n")
	}
	if err == nil && flush {
		err = w.flush()
	}
	return err
}

// Finish ends the response with its replies. A stream that has begun keeps its
// status of 200. Several replies go as one batch.
func (s *Response) Finish(status int, replies ...*wire.Message) {
	s.finish(status, replies, len(replies) > 1)
}

// FinishBatch ends the response to a batch: an array, or 202 if there are no replies.
func (s *Response) FinishBatch(replies []*wire.Message) {
	if len(replies) == 0 {
		s.finish(http.StatusAccepted, nil, false)
		return
	}
	s.finish(http.StatusOK, replies, true)
}

func (s *Response) finish(status int, replies []*wire.Message, asArray bool) {
	s.mu.Lock()
	again, streaming, outbox := s.finished, s.streaming, s.outbox
	s.finished = true
	if s.keepAlive != nil {
		s.keepAlive.Stop()
	}
	s.mu.Unlock()
	if again {
		return
	}
	if outbox != nil {
		_ = outbox.Flush(context.Background()) // each write has a deadline
	}
	if streaming || !s.takesJSON && status == http.StatusOK && len(replies) > 0 {
		_ = s.stream("", replies, true)
		return
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	s.released = true
	switch {
	case len(replies) == 0:
		s.w.WriteHeader(status)
	case asArray:
		s.writeJSON(status, Batch(replies).Result, nil)
	default:
		s.writeReply(status, replies[0])
	}
}

func (s *Response) writeReply(status int, reply *wire.Message) {
	buf := chunks.Get().(*chunk)
	defer chunks.Put(buf)
	if payload := reply.Payload(); len(payload) >= largePayload {
		s.writeJSON(status, reply.AppendHead(buf[:0]), payload)
	} else {
		s.writeJSON(status, reply.AppendTo(buf[:0]), nil)
	}
}

// writeJSON writes head and, if there is a payload, that and a closing brace.
// A failure has no one to be told to: the client is gone.
func (s *Response) writeJSON(status int, head, payload []byte) {
	length := len(head)
	if payload != nil {
		length += len(payload) + 1
	}
	var w io.Writer = s.w
	s.w.Header()["Content-Type"] = []string{typeJSON}
	if length > smallReply { // net/http gives the length of a small one itself
		s.w.Header().Set("Content-Length", strconv.Itoa(length))
		w = deadlineWriter{s.w}
	}
	s.w.WriteHeader(status)
	if _, err := w.Write(head); err == nil && payload != nil {
		_, _ = w.Write(payload)
		_, _ = w.Write([]byte{'}'})
	}
}
