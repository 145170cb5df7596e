package llm

import (
	"context"
	"slices"

	"github.com/maitre-mcp/maitre/internal/config"
)

// completeUnopened lets the model begin its reply. With NameOnly it stops a call before its arguments,
// if half a call can be read: between markers, or from Ollama's tokens where call_start says that calls are JSON.
func (c *Client) completeUnopened(ctx context.Context, request Request) (*Reply, error) {
	canRead := c.cfg.ToolCalls == config.ToolCallsText || c.cfg.CallStart != "" && c.has(showsTokens)
	// A call that is stopped could be one that the model was only considering, so a whole reply must first show no thinking.
	if !request.NameOnly || len(request.Tools) == 0 || !canRead || !c.has(skipsThinking) || c.has(thinks) {
		reply, err := c.completeAsWritten(ctx, request)
		if err == nil && !reply.Thought && reply.Stop != StopLength {
			c.learn(skipsThinking)
		}
		return reply, err
	}
	short := request
	short.Stop = append(slices.Clip(request.Stop), `"arguments":`)
	reply, err := c.completeAsWritten(ctx, short)
	switch {
	case err != nil:
		return nil, err
	case len(reply.Calls) == 0 && reply.Thought, len(reply.Calls) > 0 && reply.Calls[0].Name == "":
		return c.completeAsWritten(ctx, request) // it may have been stopped in its thinking, or before the name
	case len(reply.Calls) > 0:
		reply.Calls[0].Problem, reply.Stop = "", StopCalls
	}
	return reply, nil
}
