package transport

import (
	"bytes"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/maitre-mcp/maitre/internal/base/gc"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	chunkSize = 64 << 10
	// A message of more chunks than this is huge. The collector would let
	// several dead copies of one pile up, so it is made to run.
	hugeChunks  = (8 << 20) / chunkSize
	lineEndSize = int64(len("\r\n"))
	// Messages are always UTF-8, and are not decoded or copied. RFC 8259, section 8.1, lets a reader skip this mark.
	byteOrderMark = "\xEF\xBB\xBF"
)

type chunk [chunkSize]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// A framer cuts messages out of a stream. It reads into pooled chunks and
// copies each message once, into memory of its exact size.
type framer struct {
	r     io.Reader
	limit int64
	err   error // from r; it counts once nothing is unread

	// The message so far is parts and then buf[from:to]; buf[next:end] is unread.
	buf                 *chunk
	from, to, next, end int
	parts               [][]byte
	held                []*chunk // behind parts
	size                int64
	oversized           *envelopeScanner // takes the bytes instead, once they pass the limit
}

// orUnlimited reads a limit of zero as none.
func orUnlimited(limit int64) int64 {
	if limit <= 0 {
		return math.MaxInt64
	}
	return limit
}

// unread returns some bytes not yet kept or skipped, and none at the stream's end.
func (f *framer) unread() []byte {
	for f.next == f.end {
		if f.err != nil {
			return nil
		}
		f.makeRoom()
		n, err := f.r.Read(f.buf[f.to:])
		f.next, f.end, f.err = f.to, f.to+n, err
	}
	return f.buf[f.next:f.end]
}

func (f *framer) makeRoom() {
	switch {
	case f.buf == nil:
	case f.from == f.to:
		f.from, f.to = 0, 0
		return
	case f.to < chunkSize:
		return
	default:
		f.parts, f.held = append(f.parts, f.buf[f.from:]), append(f.held, f.buf)
		if len(f.held) == hugeChunks {
			gc.Release()
		}
	}
	f.buf, f.from, f.to = chunks.Get().(*chunk), 0, 0
}

func (f *framer) skip(n int) { f.next += n }

// keep adds the next n unread bytes to the message.
func (f *framer) keep(n int) {
	piece := f.buf[f.next : f.next+n]
	f.size += int64(n)
	if f.size-lineEndSize > f.limit && f.oversized == nil {
		f.oversized = new(envelopeScanner)
		for _, part := range append(f.parts, f.buf[f.from:f.to]) {
			f.oversized.scan(part)
		}
		f.dropKept()
	}
	switch {
	case f.oversized != nil:
		f.oversized.scan(piece)
	case f.from == f.to:
		f.from, f.to = f.next, f.next+n
	case f.to == f.next:
		f.to += n
	default:
		f.to += copy(f.buf[f.to:], piece)
	}
	f.next += n
}

// take hands over the message, less its last line end, and starts the next.
func (f *framer) take() ([]byte, error) {
	if f.size == 0 {
		return nil, nil
	}
	skim := f.oversized
	f.size, f.oversized = 0, nil
	if skim != nil {
		return nil, &TooLargeError{Limit: f.limit, Partial: &skim.found}
	}
	var data []byte
	if last := f.buf[f.from:f.to]; len(f.parts) == 0 {
		data = bytes.Clone(last)
	} else {
		data = bytes.Join(append(f.parts, last), nil)
	}
	f.dropKept()
	data = bytes.TrimSuffix(bytes.TrimSuffix(data, []byte("\n")), []byte("\r"))
	if int64(len(data)) > f.limit {
		return nil, &TooLargeError{Limit: f.limit, Partial: &scanEnvelope(data).found}
	}
	return data, nil
}

func (f *framer) dropKept() {
	held := f.held
	f.parts, f.held, f.from = nil, nil, f.to
	if len(held) >= hugeChunks {
		gc.Release()
		return
	}
	for _, full := range held {
		chunks.Put(full)
	}
}

// release gives the chunks back. Nothing more is read after it.
func (f *framer) release() {
	f.dropKept()
	if f.buf != nil {
		chunks.Put(f.buf)
	}
	if f.err == nil {
		f.err = io.ErrClosedPipe
	}
	f.buf, f.next, f.size = nil, f.end, 0
}

// readAll reads a body whose length is given, or negative if unknown. It sets
// memory aside in advance only for a length up to trusted.
func readAll(r io.Reader, length, trusted, limit int64) ([]byte, error) {
	if length > limit {
		return nil, &TooLargeError{Limit: limit, Partial: new(wire.Message)}
	}
	if length >= 0 && length <= trusted {
		data := make([]byte, length)
		_, err := io.ReadFull(r, data)
		return data, err
	}
	f := framer{r: r, limit: limit}
	defer f.release()
	for f.oversized == nil && len(f.unread()) > 0 {
		f.keep(f.end - f.next)
	}
	if f.oversized == nil && !errors.Is(f.err, io.EOF) {
		return nil, f.err
	}
	return f.take()
}

// A LineReader reads one message per line.
type LineReader struct{ framer framer }

// NewLineReader reads lines of up to limit bytes from r.
func NewLineReader(r io.Reader, limit int64) *LineReader {
	return &LineReader{framer{r: r, limit: orUnlimited(limit)}}
}

// Next returns the next line that is not blank; the caller owns it. A line over
// the limit is skipped and gives a *TooLargeError, after which reading goes on.
func (l *LineReader) Next() ([]byte, error) {
	f := &l.framer
	for {
		unread := f.unread()
		if i := bytes.IndexByte(unread, '\n'); i >= 0 {
			f.keep(i + 1)
		} else if len(unread) > 0 {
			f.keep(len(unread))
			continue
		} else if f.size == 0 {
			f.release()
			return nil, f.err
		}
		line, err := f.take()
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		if err != nil || len(bytes.TrimSpace(line)) > 0 {
			return line, err
		}
	}
}
