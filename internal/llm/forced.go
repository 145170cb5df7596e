package llm

import (
	"cmp"
	"context"
	"errors"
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
	// maxPreamble is how many bytes of text show that a reply is an answer in words.
	maxPreamble    = 200
	mustCallPrompt = "\nYour next reply must call a tool."
)

var (
	errInWords   = errors.New("the model is answering in words")
	errNotOpened = errors.New("the model did not go on from the start of a call")
)

// completeForced gets a call out of the model. Its text is passed on only at the end, since a try may be given up.
func (c *Client) completeForced(ctx context.Context, request Request) (*Reply, error) {
	onText := request.OnText
	request.OnText = nil
	reply, err := c.force(ctx, request)
	if err != nil {
		return nil, err
	}
	c.unparsed.Store(0) // a run that forces its calls does not depend on the server's parser
	if onText != nil && reply.Text() != "" {
		onText(reply.Text())
	}
	return reply, nil
}

// force asks for a call. Some servers, such as Ollama, accept tool_choice and ignore it.
// Once that has shown, or if call_start is set, the call is opened for the model.
func (c *Client) force(ctx context.Context, request Request) (*Reply, error) {
	if c.cfg.CallStart != "" || c.has(ignoresToolChoice) {
		return c.completeOpened(ctx, request)
	}
	if c.has(refusesPrefill) {
		return c.insist(ctx, request)
	}
	reply, err := c.completeUnlessInWords(ctx, request)
	switch {
	case errors.Is(err, errInWords), errors.Is(err, errUnparsed):
	case err != nil, len(reply.Calls) > 0, reply.Stop == StopRefusal, reply.CutInThinking() && !c.has(isOllama):
		return reply, err
	}
	reply, err = c.completeOpened(ctx, request)
	if refusal(err) != nil || errors.Is(err, errNotOpened) && !c.has(isOllama) { // hosted models begin a new turn
		c.learn(refusesPrefill)
		return c.insist(ctx, request)
	}
	return reply, err
}

// completeUnlessInWords streams a reply, so that one without a call can be given up early.
func (c *Client) completeUnlessInWords(ctx context.Context, request Request) (*Reply, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	written := 0
	request.OnText = func(text string) {
		written += len(text)
		if written > maxPreamble {
			giveUp(errInWords)
		}
	}
	return c.completeUnopened(ctx, request)
}

// insist is for an API that takes no opened call. The model may say what it likes, but must also call.
func (c *Client) insist(ctx context.Context, request Request) (*Reply, error) {
	reply, err := c.completeUnopened(ctx, request)
	if err == nil && len(reply.Calls) == 0 && reply.Stop != StopRefusal && !reply.CutInThinking() {
		return nil, &Error{Model: c.cfg.Name, Reason: "a call cannot be forced: the model made none when told to, and its API does not go on from the start of one; " +
			"ask without forcing a call, or use another model"}
	}
	return reply, err
}

// completeOpened starts the model's turn with a call as far as the tool's name (a prefill), and reads the rest.
func (c *Client) completeOpened(ctx context.Context, request Request) (*Reply, error) {
	asked, start := request, hermesCallStart
	if c.cfg.ToolCalls == config.ToolCallsText {
		m := markers(c.cfg.Markers)
		request.Messages = m.flatten(request.Messages)
		request, start = m.withToolPrompt(request, c.cfg.ToolExample), m.ToolStart+`{"tool": "`
	}
	start = cmp.Or(c.cfg.CallStart, start)
	request.Messages = append(slices.Clip(request.Messages), Say(Assistant, start))
	request.MustCall, request.opened = false, true
	if request.NameOnly {
		request.Stop, request.MaxTokens = []string{`"`}, maxNameTokens
	}
	reply, err := c.complete(ctx, request)
	if err != nil || reply.Stop == StopRefusal || reply.CutInThinking() {
		return reply, err
	}
	rest := strings.TrimPrefix(reply.Text(), start) // llama.cpp and Mistral repeat it
	name, after, _ := strings.Cut(rest, `"`)
	words := len(strings.Fields(name))
	isNewTurn := strings.TrimRight(name, ".!?:") != name && !c.has(isOllama) // such as "Sure!"
	isName := words >= 1 && words <= 4 && !strings.ContainsAny(name, "\n{<[") && !isNewTurn
	if offers(asked, name) || isName && c.has(isOllama) {
		c.learn(ignoresToolChoice)
	}
	switch {
	case len(reply.Calls) > 0 && (!isName || after == ""): // the server has parsed it; otherwise those are later calls
		return reply, nil
	case !isName:
		return nil, &Error{Model: c.cfg.Name, cause: errNotOpened, Reason: fmt.Sprintf("a call cannot be forced: the model did not go on from %q; "+
			"set models.%s.call_start to how this model begins a call", start, c.cfg.Name)}
	}
	call := NewCall("", name, nil)
	if !request.NameOnly {
		call = readCall(`{"tool": "` + rest)
	}
	reply.Message = Message{Role: Assistant, Calls: append([]Call{call}, reply.Calls...)}
	if reply.Stop != StopLength || call.Problem == "" {
		reply.Stop = StopCalls
	}
	return reply, nil
}
