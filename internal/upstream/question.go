package upstream

import (
	"context"
	"errors"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// maxOpenQuestions keeps a server that asks without end from using up memory.
const maxOpenQuestions = 1024

// receiveQuestion decides whose question it is at once, while the same calls are open as when it was sent.
func (c *conn) receiveQuestion(m *wire.Message, during wire.Value) {
	if m.Method == wire.Ping {
		c.post(wire.Success(m.ID, wire.EmptyObject))
		return
	}
	to, err := c.recipientOf(m, during)
	ctx, cancel := context.WithCancel(c.ctx)
	c.mu.Lock()
	full := len(c.asked) >= maxOpenQuestions
	if !full {
		c.asked[string(m.ID)] = cancel
	}
	c.mu.Unlock()
	if full {
		cancel()
		c.post(wire.Failure(m.ID, wire.Errorf(wire.CodeBusy, "%d questions are open already", maxOpenQuestions)))
		return
	}
	for _, x := range to.calls {
		x.stopClock()
	}
	go func() {
		defer cancel()
		if m.Method == wire.RootsList && c.roots != nil {
			c.roots.asked.raise()
			defer c.roots.answered.raise()
		}
		answer, err := c.answer(ctx, m, to, err)
		for _, x := range to.calls {
			x.resumeClock()
		}
		c.mu.Lock()
		delete(c.asked, string(m.ID))
		c.mu.Unlock()
		switch {
		case ctx.Err() != nil: // the server withdrew it
		case err != nil:
			c.post(wire.Failure(m.ID, bridge.Refusal(err)))
		default:
			c.post(wire.Success(m.ID, bridge.Answer(c.negotiatedRevision(), m.Method, answer)))
		}
	}()
}

func (c *conn) answer(ctx context.Context, m *wire.Message, to recipient, unroutable error) (wire.Value, error) {
	if m.Method == wire.CreateMessage && c.client.samples() {
		return c.client.sample(ctx, Question{Params: m.Params})
	}
	if unroutable != nil {
		return c.client.confineRoots(m.Method, nil, unroutable)
	}
	if m.Method == wire.RootsList && c.roots != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, rootsAnswerWait)
		defer cancel()
	}
	q := Question{Server: c.Name(), Method: m.Method, Params: m.Params, Progress: func(params wire.Value) {
		c.post(&wire.Message{Method: wire.Progress, Params: params})
	}}
	if m.Method == wire.Elicit && len(to.calls) > 0 {
		c.routes.addElicitation(to.client, to.calls[0].request.Peer.Revision, m.Params)
	}
	for _, x := range to.calls {
		if answer, err := x.request.Channel.Ask(ctx, q); !errors.Is(err, ErrNoChannel) {
			return c.client.confineRoots(m.Method, answer, err)
		}
	}
	if len(to.calls) > 0 && m.Method != wire.RootsList {
		return nil, ErrNoChannel // its call was cancelled, so nobody waits for the answer
	}
	answer, err := to.client.Ask(ctx, q)
	return c.client.confineRoots(m.Method, answer, err)
}
