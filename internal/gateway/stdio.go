package gateway

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/transport"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	// endOfInputWait is how long requests may run on after stdin has closed, as in a pipeline.
	endOfInputWait = 10 * time.Second
	// lastInitializeWait is how long an initialize that nothing will follow still waits for servers.
	lastInitializeWait = 2 * time.Second
	flushWait          = 5 * time.Second
	// maxUnsent is how many bytes may wait for a client before it loses notifications.
	maxUnsent = 8 << 20
)

// ServeStdio serves one client until its input or ctx ends, and lets open calls finish.
func (g *Gateway) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	outbox := transport.NewOutbox(transport.WriteLines(out), maxUnsent)
	s := &sharedStream{sink: outbox, session: g.newSession(overStdio, g.options.Profile, nil)}
	defer s.workers.close()
	defer s.session.close()
	s.session.stream.attach(outbox)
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
		s.session.questions.failAll()
		if o := s.initializing.Load(); o != nil {
			defer time.AfterFunc(lastInitializeWait, o.stopWaiting).Stop()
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

func (s *sharedStream) readLines(lines *transport.LineReader, outbox *transport.Outbox) error {
	for {
		line, err := lines.Next()
		if tooLarge, ok := errors.AsType[*transport.TooLargeError](err); ok {
			s.refuse(tooLarge.Partial, wire.Errorf(wire.CodeInvalidRequest, "%v", err))
			continue
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		s.receive(line, nil)
		outbox.WaitForRoom()
	}
}
