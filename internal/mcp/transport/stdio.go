package transport

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/base/process"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	minStdinBacklog = 16 << 20               // so that a small message limit does not refuse a burst of calls
	shutdownWait    = 100 * time.Millisecond // for queued messages at Close, and for an exit that follows EOF
)

// A stdioLink has one goroutine, which reads until the server's stdout ends.
type stdioLink struct {
	process *process.Process
	outbox  *Outbox
	closing atomic.Bool
	done    chan struct{}
}

// NewStdioLink talks to p over its stdin and stdout, and owns p from then on.
func NewStdioLink(p *process.Process, limit int64, r Receiver) Link {
	write := WriteLines(p.Stdin)
	l := &stdioLink{process: p, done: make(chan struct{})}
	l.outbox = NewOutbox(func(batch []*wire.Message) error {
		err := write(batch)
		if err != nil {
			p.Stop() // it can never be asked anything again
		}
		return err
	}, max(limit, minStdinBacklog))
	go l.read(NewLineReader(p.Stdout, limit), r)
	return l
}

func (l *stdioLink) read(lines *LineReader, r Receiver) {
	for {
		line, err := lines.Next()
		if err == nil {
			deliver(r, line, nil)
		} else if !rejectTooLarge(r, err) {
			break
		}
	}
	l.outbox.Close()
	cause := l.awaitExit()
	expected := l.closing.Load()
	close(l.done) // first, as Closed may call Close
	if !expected {
		r.Closed(cause)
	}
}

func (l *stdioLink) awaitExit() error {
	select {
	case <-l.process.Exited():
		l.process.Stop()
		return l.process.ExitError()
	case <-time.After(shutdownWait):
		l.process.Stop()
		return fmt.Errorf("closed its stdout, then %w", l.process.ExitError())
	}
}

func (l *stdioLink) Send(_ context.Context, m *wire.Message, _ http.Header) error {
	if err := l.outbox.Send(m); err != nil {
		return &NotSentError{err}
	}
	return nil
}

func (l *stdioLink) Close() {
	l.closing.Store(true)
	l.outbox.Close()
	ctx, cancel := context.WithTimeout(context.Background(), shutdownWait)
	defer cancel()
	_ = l.outbox.Flush(ctx)
	l.process.Stop()
	select {
	case <-l.done:
	case <-time.After(time.Second): // the kernel may be unable to kill it
	}
}
