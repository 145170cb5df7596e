package llm

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// responses is OpenAI's Responses API. Nothing is stored there: each request holds the whole conversation.
type responses struct{}

// fewestOutputTokens is the lowest limit that the API takes.
const fewestOutputTokens = 16

func (responses) path(base string) string {
	return openAIPath(strings.TrimSuffix(base, "/chat/completions"), "/responses")
}

func (responses) authorize(header http.Header, key string) { openAI{}.authorize(header, key) }

func (r responses) encode(model string, request Request) (wire.Value, error) {
	var input, tools []wire.Value
	for _, message := range withMediaAfterResults(request.Messages) {
		items, err := r.items(message)
		if err != nil {
			return nil, err
		}
		input = append(input, items...)
	}
	for _, tool := range request.Tools {
		// Left to itself the API is strict, and then makes the model fill in every optional parameter.
		tools = append(tools, object("type", "function", "name", tool.Get("name"), "description", tool.Get("description").Text(),
			"parameters", parametersOf(tool), "strict", wire.Bool(false)))
	}
	body := object("input", wire.Array(input...), "tools", listOf(tools), "store", wire.Bool(false))
	if request.System != "" {
		body = body.With("instructions", wire.String(request.System))
	}
	if !request.has(refusesEncryptedReasoning) {
		body = body.With("include", wire.Value(`["reasoning.encrypted_content"]`))
	}
	if request.MustCall && tools != nil {
		body = body.With("tool_choice", wire.String("required"))
	}
	if request.OnText != nil {
		body = body.With("stream", wire.True)
	}
	if request.MaxTokens > 0 {
		request.MaxTokens = max(request.MaxTokens, fewestOutputTokens)
	}
	return withCommonFields(body, model, request, "max_output_tokens"), nil
}

// withChatOptionsRenamed is for a config that was written for Chat Completions.
func withChatOptionsRenamed(body wire.Value) wire.Value {
	for _, names := range [][]string{
		{"reasoning_effort", "reasoning", "effort"}, {"verbosity", "text", "verbosity"}, {"max_completion_tokens", "max_output_tokens"},
	} {
		if value := body.Get(names[0]); value.IsSet() {
			body = body.Without(names[0]).WithPath(names[1:], value)
		}
	}
	return body
}

func (r responses) items(m Message) ([]wire.Value, error) {
	if m.Role == Tool {
		return []wire.Value{object("type", "function_call_output", "call_id", m.CallID, "output", resultText(m))}, nil
	}
	items := m.thinkingOf("reasoning")
	content, err := r.content(m)
	if m.Parts != nil || m.Calls == nil {
		message := object("role", m.Role, "content", content)
		for _, kept := range m.thinkingOf("phase") {
			message = message.With("phase", kept.Get("phase"))
		}
		items = append(items, message)
	}
	for _, call := range m.Calls {
		items = append(items, object("type", "function_call", "call_id", call.ID, "name", call.Name, "arguments", string(call.Arguments)))
	}
	return items, err
}

func (responses) content(m Message) (wire.Value, error) {
	if m.Media() == nil {
		return wire.String(m.Text()), nil
	}
	var parts []wire.Value
	for _, part := range m.Parts {
		switch part.Kind {
		case Image:
			parts = append(parts, object("type", "input_image", "image_url", part.dataURL(), "detail", "auto"))
		case Audio:
			return nil, errors.New("its API takes no audio; use a model with api: openai")
		default:
			parts = append(parts, object("type", "input_text", "text", part.Text))
		}
	}
	return wire.Array(parts...), nil
}

func (r responses) decodeReply(d *replyBuilder, reply wire.Value) error {
	if !reply.Get("output").IsArray() {
		return permanentError{errors.New("the reply has no output; see that api and url are right")}
	}
	for i, item := range reply.Get("output").Items() {
		if item.Get("type").Is("message") {
			for _, part := range item.Get("content").Items() {
				d.addText(part.Get("text").Text())
				d.addRefusal(part.Get("refusal").Text())
			}
		}
		r.addItem(d, i, item)
	}
	r.end(d, reply)
	return nil
}

func (r responses) decodeEvent(d *replyBuilder, event wire.Value) {
	switch event.Get("type").Text() {
	case "response.output_text.delta":
		d.addText(event.Get("delta").Text())
	case "response.refusal.delta":
		d.addRefusal(event.Get("delta").Text())
	case "response.output_item.done":
		r.addItem(d, count(event.Get("output_index")), event.Get("item"))
	case "response.completed", "response.incomplete":
		r.end(d, event.Get("response"))
	case "response.failed":
		d.failure = errors.New(reasonIn(event.Get("response")))
	case "error":
		d.failure = errors.New(reasonIn(event))
	}
}

// addItem takes all of a finished item but its text.
func (responses) addItem(d *replyBuilder, index int, item wire.Value) {
	switch kind := item.Get("type").Text(); {
	case kind == "function_call":
		b := d.addBlock(index)
		b.id, b.name, b.arguments = item.Get("call_id").Text(), item.Get("name").Text(), d.grow(nil, item.Get("arguments").Text())
	case kind == "reasoning":
		d.quirks |= thinks
		if item.Get("encrypted_content").IsSet() { // any other would be looked up by its id, and none is stored
			d.addBlock(index).thought = d.grow(nil, string(item.Without("status")))
		}
	case item.Get("phase").IsSet():
		d.addBlock(index).thought = d.grow(nil, string(object("type", "phase", "phase", item.Get("phase"))))
	}
}

func (responses) end(d *replyBuilder, response wire.Value) {
	d.model, d.stop = response.Get("model").Text(), StopEnd
	d.usage = Usage{Input: count(response.Get("usage", "input_tokens")), Output: count(response.Get("usage", "output_tokens"))}
	if response.Get("status").Is("incomplete") {
		d.stop = cmp.Or(map[string]string{"content_filter": StopRefusal}[response.Get("incomplete_details", "reason").Text()], StopLength)
	}
}
