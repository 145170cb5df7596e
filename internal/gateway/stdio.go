package gateway

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	// endOfInputWait is how long requests may run on after stdin has closed, as in a pipeline.
	endOfInputWait = 10 * time.Second
	// lastOpeningWait is how long an initialize that nothing will follow still waits for servers.
	lastOpeningWait = 2 * time.Second
	flushWait       = 5 * time.Second
	// maxUnsent is how many bytes may wait for a client before it loses notifications.
	maxUnsent = 8 << 20
)

// ServeStdio serves one client until its input or ctx ends, and lets open calls finish.
func (g *Gateway) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	s := g.newSession(g.options.Profile)
	defer s.close()
	outbox := transport.NewOutbox(transport.WriteLines(out), maxUnsent)
	s.attach(outbox)
	ended := make(chan error, 1)
	go func() { ended <- s.readLines(transport.NewLineReader(in, g.cfg.Load().MaxMessageSize), outbox) }()

	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
		drainCtx, cancel := context.WithTimeout(context.Background(), g.limits().Drain)
		defer cancel()
		go func() {
			select {
			case <-ended: // nobody is left to read the results
				cancel()
			case <-drainCtx.Done():
			}
		}()
		g.Drain(drainCtx)
	}
	if ctx.Err() == nil {
		s.failAsks()
		if o := s.opening.Load(); o != nil {
			defer time.AfterFunc(lastOpeningWait, o.hurry).Stop()
		}
		drainCtx, cancel := context.WithTimeout(ctx, min(endOfInputWait, g.limits().Drain))
		defer cancel()
		g.Drain(drainCtx)
	}
	flushCtx, cancel := context.WithTimeout(context.Background(), flushWait)
	defer cancel()
	_ = outbox.Flush(flushCtx) // a client that has gone needs no word of it
	return err
}

func (s *session) readLines(lines *transport.LineReader, outbox *transport.Outbox) error {
	for {
		line, err := lines.Next()
		if tooLarge, ok := errors.AsType[*transport.TooLargeError](err); ok {
			s.refuse(tooLarge.Partial, wire.Errorf(wire.CodeInvalidRequest, "%v", err), outbox)
			continue
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		s.receive(line, outbox, nil)
		outbox.WaitForRoom()
	}
}

// refuse answers a message that cannot be read. If it was an answer, the question fails instead.
func (s *session) refuse(partial *wire.Message, cause error, out sink) {
	if partial.IsReply() {
		if pending := s.unregister(partial.ID); pending != nil {
			pending.answer <- wire.Failure(partial.ID, cause)
			return
		}
	}
	if !partial.IsNotification() || wire.CodeOf(cause) == wire.CodeParse {
		_ = out.Send(wire.Failure(partial.ID, cause)) // it fails only if the client has gone
	}
}

// receive takes a message on a transport where all replies share one stream. All but a ping waits for initialize.
func (s *session) receive(data []byte, out sink, from *sender) {
	if wire.IsBatch(data) {
		s.awaitOpening()
		wait, err := s.startBatch(data, out, from)
		if err != nil {
			s.refuse(new(wire.Message), err, out)
			return
		}
		s.gateway.calls.Add(1)
		go func() {
			defer s.gateway.calls.Add(-1)
			if replies := wait(); len(replies) > 0 {
				_ = out.Send(transport.Batch(replies)) // it fails only if the client has gone
			}
		}()
		return
	}
	m, err := wire.Parse(data)
	if m.Method != wire.Ping {
		s.awaitOpening()
	}
	if err == nil && !m.IsRequest() {
		s.receiveNotice(m)
		return
	}
	var r *request
	if err == nil {
		r, err = s.accept(context.Background(), m, out, from)
	}
	switch {
	case err != nil:
		s.refuse(m, err, out)
	case m.Method == wire.Initialize:
		o := &opening{done: make(chan struct{})}
		r.patience, o.hurry = context.WithCancel(r.ctx)
		s.opening.Store(o)
		go func() {
			defer close(o.done)
			r.serve(r.reply)
		}()
	default:
		if bridge.Asks(m.Method) {
			r.turn = s.line.join()
		}
		s.crew.serve(r)
	}
}

// An opening is an initialize that may be waiting for servers.
type opening struct {
	done  chan struct{}
	hurry context.CancelFunc // has it answered without them
}

func (s *session) awaitOpening() {
	if o := s.opening.Load(); o != nil {
		<-o.done
	}
}

func (r *request) reply(m *wire.Message) {
	if m != nil {
		_ = r.out.Send(m) // it fails only if the client has gone
	}
}
