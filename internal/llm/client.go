package llm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A Client asks one model. It is safe for concurrent use, and bounds its own concurrency.
type Client struct {
	cfg   *config.Model
	api   api
	slots chan struct{}

	pausedUntil atomic.Int64 // Unix nanoseconds; a Retry-After holds back every request
	// OpenAI's newer models refuse max_tokens, and Ollama knows no other name for it.
	wantsCompletionTokens atomic.Bool
	ignoresToolChoice     atomic.Bool
}

// New makes a client. It opens no connection.
func New(cfg *config.Model) *Client {
	return &Client{cfg: cfg, api: apis[cmp.Or(cfg.API, config.APIOpenAI)], slots: make(chan struct{}, max(cfg.Concurrency, 1))}
}

// Config returns what the client was made from.
func (c *Client) Config() *config.Model { return c.cfg }

// Complete asks the model and waits for its whole answer.
func (c *Client) Complete(ctx context.Context, request Request) (*Reply, error) {
	complete := c.completeAsWritten
	if request.MustCall && len(request.Tools) > 0 {
		complete = c.completeForced
	}
	reply, err := complete(ctx, request)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{"": true}
	for i := range reply.Calls {
		if seen[reply.Calls[i].ID] { // some servers give no id, or the same one to every call
			reply.Calls[i].ID = rand.Text()[:9] // the one length that Mistral's templates take
		}
		seen[reply.Calls[i].ID] = true
	}
	if len(reply.Calls) > 0 && reply.Stop == StopEnd {
		reply.Stop = StopCalls
	}
	return reply, nil
}

// completeAsWritten leaves the whole reply to the model.
func (c *Client) completeAsWritten(ctx context.Context, request Request) (*Reply, error) {
	if c.cfg.ToolCalls == config.ToolCallsText {
		return c.completeByText(ctx, request)
	}
	return c.complete(ctx, request)
}

func (c *Client) complete(ctx context.Context, request Request) (*Reply, error) {
	renamed := c.wantsCompletionTokens.Load()
	body, err := c.body(request, renamed)
	if err != nil {
		return nil, &Error{Model: c.cfg.Name, Reason: err.Error()}
	}
	var d *replyBuilder
	err = c.post(ctx, c.api.path, body, func(response *http.Response) error {
		d = &replyBuilder{onText: request.OnText}
		return d.read(c.api, response)
	})
	switch {
	case err == nil:
		return d.finish(c.cfg.Model), nil
	case !renamed && refuses(err, "max_completion_tokens"):
		c.wantsCompletionTokens.Store(true)
	case request.Temperature != nil && refuses(err, "temperature"):
		request.Temperature = nil
	default:
		return nil, err
	}
	return c.complete(ctx, request)
}

// refuses reports whether the API turned a request down, and named the option.
func refuses(err error, option string) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Status == http.StatusBadRequest && strings.Contains(failure.Reason, option)
}

// body holds no option that neither the config nor the request has set.
func (c *Client) body(request Request, completionTokens bool) (wire.Value, error) {
	request.MaxTokens, request.Temperature = lowest(c.cfg.MaxTokens, request.MaxTokens), cmp.Or(c.cfg.Temperature, request.Temperature)
	body, err := c.api.encode(c.cfg.Model, request)
	if err != nil {
		return nil, err
	}
	if completionTokens && request.MaxTokens > 0 {
		body = body.Without("max_tokens").With("max_completion_tokens", wire.Int(int64(request.MaxTokens)))
	}
	return c.withOptions(body), nil
}

// withOptions applies the config's options as a JSON merge patch (RFC 7396), so they override all else.
func (c *Client) withOptions(body wire.Value) wire.Value {
	if c.cfg.Options.IsObject() {
		return body.MergePatch(c.cfg.Options)
	}
	return body
}

// lowest returns the lower of two limits, of which zero is none.
func lowest(a, b int) int {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// stringsOf gives nil for no texts, as listOf does.
func stringsOf(texts []string) wire.Value {
	if len(texts) == 0 {
		return nil
	}
	return wire.Strings(texts)
}
