package transport

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Why an Outbox refuses a message.
var (
	ErrOutboxFull   = errors.New("the peer is not reading what it is sent")
	ErrOutboxClosed = errors.New("the connection is closed")
)

const (
	envelopeSize = 64       // about what a message takes beside its variable parts
	largePayload = 32 << 10 // from here on, a write of its own is cheaper than a copy
)

// An Outbox is an ordered queue of messages for one peer, so that a peer which
// stops reading blocks no sender. Its goroutine runs only while there is work.
type Outbox struct {
	write func([]*wire.Message) error
	limit int64

	mu           sync.Mutex
	room         sync.Cond
	queue, spare []*wire.Message
	waiting      int64 // bytes in queue; the batch being written is not counted
	draining     bool
	idle         chan struct{} // made by Flush, closed when draining ends
	closed       bool
	err          error
}

// NewOutbox makes a queue that hands batches to write, one at a time. write must not keep its slice.
func NewOutbox(write func([]*wire.Message) error, limit int64) *Outbox {
	o := &Outbox{write: write, limit: orUnlimited(limit)}
	o.room.L = &o.mu
	return o
}

// Send queues m, which must not change afterwards. While more than the limit
// waits it takes only replies, as their number is bounded by the open requests.
func (o *Outbox) Send(m *wire.Message) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.err != nil:
		return o.err
	case o.closed:
		return ErrOutboxClosed
	case o.waiting > o.limit && !m.IsReply():
		return ErrOutboxFull
	}
	o.queue = append(o.queue, m)
	o.waiting += int64(sizeOf(m))
	if !o.draining {
		o.draining = true
		go o.drain()
	}
	return nil
}

func sizeOf(m *wire.Message) int {
	size := envelopeSize + len(m.ID) + len(m.Method) + len(m.Payload())
	for _, member := range m.Extra {
		size += len(member.Key) + len(member.Value)
	}
	return size
}

func (o *Outbox) drain() {
	runtime.Gosched() // senders that are ready to run get their messages into the same write
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) > 0 && o.err == nil {
		batch := o.queue
		o.queue, o.waiting = o.spare, 0
		o.room.Broadcast()
		o.mu.Unlock()
		err := o.write(batch)
		clear(batch)
		o.mu.Lock()
		o.spare, o.err = batch[:0], err
	}
	if o.err != nil {
		o.queue, o.waiting = nil, 0
		o.room.Broadcast()
	}
	o.draining = false
	if o.idle != nil {
		close(o.idle)
		o.idle = nil
	}
}

// WaitForRoom returns once no more than the limit waits, or the outbox has closed or failed.
func (o *Outbox) WaitForRoom() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.waiting > o.limit && !o.closed {
		o.room.Wait()
	}
}

// Flush waits until the queue is written, and returns the write error if there was one.
func (o *Outbox) Flush(ctx context.Context) error {
	o.mu.Lock()
	if o.draining && o.idle == nil {
		o.idle = make(chan struct{})
	}
	idle := o.idle
	o.mu.Unlock()
	if idle != nil {
		select {
		case <-idle:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.err
}

// Close refuses further messages. Those already queued are still written.
func (o *Outbox) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.room.Broadcast()
}

// WriteLines returns a function for NewOutbox that writes one message per line.
func WriteLines(w io.Writer) func([]*wire.Message) error {
	return func(batch []*wire.Message) error { return writeFramed(w, batch, "", "\n") }
}

// writeFramed writes each message between before and after. Small messages
// share a write, and a large payload goes out from where it lies.
func writeFramed(w io.Writer, batch []*wire.Message, before, after string) error {
	buf := chunks.Get().(*chunk)
	defer chunks.Put(buf)
	out := buf[:0]
	for _, m := range batch {
		out = append(out, before...)
		if isBatch(m) {
			out = append(append(out, m.Result...), after...)
			continue
		}
		out = m.AppendHead(out)
		payload := m.Payload()
		large := len(payload) >= largePayload
		if large || len(out)+len(payload)+envelopeSize > chunkSize {
			if _, err := w.Write(out); err != nil {
				return err
			}
			out = buf[:0]
		}
		if !large {
			out = append(out, payload...)
		} else if _, err := w.Write(payload); err != nil {
			return err
		}
		out = append(append(out, '}'), after...)
	}
	_, err := w.Write(out)
	return err
}

// Batch packs the replies to a batch into one item for an Outbox or a Response.
func Batch(replies []*wire.Message) *wire.Message {
	parts := make([]wire.Value, len(replies))
	for i, reply := range replies {
		parts[i] = reply.AppendTo(nil)
	}
	return &wire.Message{Result: wire.Array(parts...)} // no real message has a result and no id
}

func isBatch(m *wire.Message) bool { return m.ID == nil && m.Result != nil }
