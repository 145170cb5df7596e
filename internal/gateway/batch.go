package gateway

import (
	"context"
	"slices"
	"sync"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// startBatch starts each part of a batch, and returns the function that waits for their replies.
func (s *session) startBatch(data []byte, out sink, from *sender) (wait func() []*wire.Message, err error) {
	if revision := s.handshake.peer().Revision; revision > wire.Rev20250326 {
		return nil, wire.Errorf(wire.CodeInvalidRequest, "revision %s has no batches; send each message by itself", revision)
	}
	parts, err := wire.SplitBatch(data)
	if err != nil {
		return nil, err
	}
	if limit := s.gateway.limits().OpenRequests; len(parts) > limit {
		return nil, wire.Errorf(wire.CodeBusy, "a batch may hold %d messages; split it, or raise limits.open_requests", limit)
	}
	replies := make([]*wire.Message, len(parts))
	var all sync.WaitGroup
	for i, part := range parts {
		m, err := wire.Parse(part)
		if err == nil && !m.IsRequest() {
			s.receiveOneWay(m)
			continue
		}
		if err == nil && m.Method == wire.Initialize {
			err = wire.Errorf(wire.CodeInvalidRequest, "initialize must not be part of a batch")
		}
		var r *request
		if err == nil {
			r, err = s.accept(context.Background(), m, out, from)
		}
		if err != nil {
			replies[i] = wire.Failure(m.ID, err)
			continue
		}
		all.Go(func() { r.serve(func(reply *wire.Message) { replies[i] = reply }) })
	}
	return func() []*wire.Message {
		all.Wait()
		return slices.DeleteFunc(replies, func(reply *wire.Message) bool { return reply == nil })
	}, nil
}
