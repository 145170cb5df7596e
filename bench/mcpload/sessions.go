package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
)

// sessions are clients of one gateway that take turns.
type sessions struct {
	clients []*client
	turn    atomic.Uint64
}

func (s *sessions) next() *client {
	return s.clients[s.turn.Add(1)%uint64(len(s.clients))]
}

// openSessions opens count more sessions at the HTTP endpoint of first. Each
// has one exchange after its handshake; with streams, it also holds a GET stream.
func openSessions(ctx context.Context, first *client, count int, streams bool) ([]*client, error) {
	var opened []*client
	for i := range count {
		overHTTP, ok := first.transport.(*httpTransport)
		if !ok {
			return nil, errors.New("only HTTP has many sessions")
		}
		overHTTP = overHTTP.another()
		c := &client{transport: overHTTP}
		err := c.open(ctx)
		if err == nil && streams {
			err = overHTTP.listen(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("session %d of %d: %w", i+1, count, err)
		}
		opened = append(opened, c)
	}
	return opened, pingAll(ctx, opened)
}

// pingAll fails if the gateway has forgotten a session, or closed its stream.
func pingAll(ctx context.Context, clients []*client) error {
	for i, c := range clients {
		if overHTTP, ok := c.transport.(*httpTransport); ok && overHTTP.streamEnded.Load() {
			return fmt.Errorf("session %d of %d: the gateway closed its GET stream", i+1, len(clients))
		}
		if _, err := c.request(ctx, "ping", "", "", &struct{}{}); err != nil {
			return fmt.Errorf("session %d of %d: %w", i+1, len(clients), err)
		}
	}
	return nil
}
