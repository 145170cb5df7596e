package transport

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	typeJSON   = "application/json"
	typeEvents = "text/event-stream"
	maxField   = 4 << 10 // of an event's fields other than data
)

// A cursor is what a stream has said about resuming it.
type cursor struct {
	lastID string
	retry  time.Duration
}

// An eventReader reads server-sent events, as the HTML standard defines them
// ("Interpreting an event stream"), which has one leading byte order mark skipped.
type eventReader struct {
	framer
	cursor
	begun, afterCR bool
	field          []byte
}

func newEventReader(r io.Reader, limit int64, from cursor) *eventReader {
	return &eventReader{framer: framer{r: r, limit: limit}, cursor: from}
}

// read returns the next event that has data; the caller owns the data. An
// event over the limit gives a *TooLargeError, after which reading goes on.
func (e *eventReader) read() (name string, data []byte, err error) {
	id := e.lastID
	for {
		field, ok := e.readName()
		if !ok {
			return "", nil, e.err // an unfinished event counts for nothing, nor does its id
		}
		switch string(field) {
		case "":
			e.lastID = id
			e.readValue(false)
			data, err = e.take()
			if err != nil || len(data) > 0 {
				return name, data, err
			}
			name = ""
		case "data":
			e.readValue(true)
		case "event":
			name = string(e.readValue(false))
		case "id":
			if value := e.readValue(false); bytes.IndexByte(value, 0) < 0 {
				id = string(value)
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(e.readValue(false)), 10, 31); err == nil {
				e.retry = time.Duration(max(ms, 1)) * time.Millisecond
			}
		default:
			e.readValue(false)
		}
	}
}

// readName reads a line up to its value. A blank line has the name "", and a comment ":".
func (e *eventReader) readName() ([]byte, bool) {
	if e.afterCR {
		e.afterCR = false
		e.skipByte('\n')
	}
	for e.field = e.field[:0]; ; e.skip(1) {
		if !e.begun && string(e.field) == byteOrderMark {
			e.field, e.begun = e.field[:0], true
		}
		unread := e.unread()
		if len(unread) == 0 {
			return nil, false
		}
		c := unread[0]
		if c != ':' && c != '\n' && c != '\r' && len(e.field) < maxField {
			e.field = append(e.field, c)
			continue
		}
		e.begun = true
		if e.skipByte(':') {
			e.skipByte(' ')
			if len(e.field) == 0 {
				e.field = append(e.field, ':')
			}
		}
		return e.field, true
	}
}

func (e *eventReader) skipByte(c byte) bool {
	if unread := e.unread(); len(unread) == 0 || unread[0] != c {
		return false
	}
	e.skip(1)
	return true
}

// readValue reads the rest of a line, into the event's data or else into its result.
func (e *eventReader) readValue(isData bool) []byte {
	e.field = e.field[:0]
	for ended := false; !ended; {
		unread := e.unread()
		if len(unread) == 0 {
			break
		}
		length := lineLength(unread)
		n := length
		ended = length < len(unread)
		if ended {
			e.afterCR, unread[length] = unread[length] == '\r', '\n'
			n++
		}
		if isData {
			e.keep(n)
		} else {
			e.field = append(e.field, unread[:min(length, maxField-len(e.field))]...)
			e.skip(n)
		}
	}
	return e.field
}

func lineLength(data []byte) int {
	for _, end := range [...]byte{'\n', '\r'} {
		if i := bytes.IndexByte(data, end); i >= 0 {
			data = data[:i]
		}
	}
	return len(data)
}

// relay delivers the next message to r. An error means that the stream has ended.
func (e *eventReader) relay(r Receiver, during []byte) error {
	name, data, err := e.read()
	if err != nil && !rejectTooLarge(r, err) {
		return err
	}
	if (name == "" || name == "message") && len(bytes.TrimSpace(data)) > 0 {
		deliver(r, data, during)
	}
	return nil
}

func isEventStream(contentType string) bool {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.EqualFold(strings.TrimSpace(mediaType), typeEvents)
}

// ReadPieces hands each the data of every event in a response, or its whole body
// if it is no event stream. It is for APIs other than MCP; limit bounds one piece.
func ReadPieces(response *http.Response, limit int64, each func(data []byte, isEvent bool) error) error {
	if !isEventStream(response.Header.Get("Content-Type")) {
		data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, limit))
		if err != nil {
			return err
		}
		return each(data, false)
	}
	events := newEventReader(response.Body, limit, cursor{})
	defer events.release()
	for {
		_, data, err := events.read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = each(data, true)
		}
		if err != nil {
			return err
		}
	}
}
