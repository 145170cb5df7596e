package llm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
)

const (
	// hermesCallStart is how most open models begin a call, Qwen and SmolLM3 among them.
	hermesCallStart = "<tool_call>\n{\"name\": \""
	// maxNameTokens has room for the longest name that an API takes.
	maxNameTokens = 64
)

// completeForced gets a call out of the model. Some servers, such as Ollama, accept tool_choice
// and ignore it. Once that has shown, or if call_start is set, the call is opened for the model.
func (c *Client) completeForced(ctx context.Context, request Request) (*Reply, error) {
	if c.cfg.CallStart == "" && !c.ignoresToolChoice.Load() {
		reply, err := c.completeAsWritten(ctx, request)
		if err != nil || len(reply.Calls) > 0 || reply.Stop == StopRefusal {
			return reply, err
		}
		c.ignoresToolChoice.Store(true)
	}
	return c.completeOpened(ctx, request)
}

// completeOpened starts the model's turn with a call as far as the tool's name (a prefill), and reads the rest.
func (c *Client) completeOpened(ctx context.Context, request Request) (*Reply, error) {
	start := hermesCallStart
	if c.cfg.ToolCalls == config.ToolCallsText {
		m := markers(c.cfg.Markers)
		request.Messages = m.flatten(request.Messages)
		request, start = m.withToolPrompt(request, c.cfg.ToolExample), m.ToolStart+`{"tool": "`
	}
	start = cmp.Or(c.cfg.CallStart, start)
	request.Messages = append(slices.Clip(request.Messages), Say(Assistant, start))
	request.MustCall, request.OnText = false, nil
	if request.NameOnly {
		request.Stop, request.MaxTokens = []string{`"`}, maxNameTokens
	}
	reply, err := c.complete(ctx, request)
	if err != nil || len(reply.Calls) > 0 {
		return reply, err
	}
	rest := strings.TrimPrefix(reply.Text(), start) // llama.cpp repeats it
	name, _, _ := strings.Cut(rest, `"`)
	if strings.ContainsAny(name, "\n{<") || len(strings.Fields(name)) > 4 {
		return nil, &Error{Model: c.cfg.Name, Reason: fmt.Sprintf("a call cannot be forced: its server ignores tool_choice, and did not go on from %q; "+
			"set models.%s.call_start to how this model begins a call", start, c.cfg.Name)}
	}
	call := NewCall("", name, nil)
	if !request.NameOnly {
		call = readCall(`{"tool": "` + rest)
	}
	reply.Message, reply.Stop = Message{Role: Assistant, Calls: []Call{call}}, StopCalls
	return reply, nil
}
