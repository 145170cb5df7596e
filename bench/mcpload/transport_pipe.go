package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
	"sync"
)

var errPipeClosed = errors.New("the process closed its stdout")

// pipeTransport carries many requests at once over a process's stdin and
// stdout, matching replies to requests by id.
type pipeTransport struct {
	out     io.Writer
	closed  chan struct{}
	waiting sync.Map // request id (uint64) -> chan []byte
	writing sync.Mutex
}

func newPipeTransport(in io.Reader, out io.Writer) *pipeTransport {
	p := &pipeTransport{out: out, closed: make(chan struct{})}
	go p.readReplies(in)
	return p
}

func (p *pipeTransport) send(_ context.Context, line []byte) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, err := p.out.Write(line)
	return err
}

func (p *pipeTransport) exchange(ctx context.Context, r request) ([]byte, error) {
	return p.roundTrip(ctx, r.id, r.line)
}

func (p *pipeTransport) roundTrip(ctx context.Context, id uint64, line []byte) ([]byte, error) {
	replies := make(chan []byte, 1)
	p.waiting.Store(id, replies)
	defer p.waiting.Delete(id)
	if err := p.send(ctx, line); err != nil {
		return nil, err
	}
	select {
	case reply := <-replies:
		return reply, nil
	case <-p.closed:
		return nil, errPipeClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *pipeTransport) readReplies(in io.Reader) {
	defer close(p.closed)
	lines := bufio.NewReaderSize(in, pipeBufferSize)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		if id, ok := responseID(line); ok {
			if replies, ok := p.waiting.LoadAndDelete(id); ok {
				replies.(chan []byte) <- line
			}
		}
	}
}

// responseID returns the id of a response to one of our numbered requests. It
// reports false for any other message.
func responseID(message []byte) (uint64, bool) {
	found := peek(message)
	id, err := strconv.ParseUint(string(bytes.TrimSpace(found.id.of(message))), 10, 64)
	return id, err == nil && !found.hasMethod
}
