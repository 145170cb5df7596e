package llm

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// anthropic is Anthropic's Messages API, at version 2023-06-01.
type anthropic struct{}

// The API demands a limit, and counts thinking against it. These make up the limit where none is set.
const answerTokens, thinkingTokens = 4096, 16000

// anthropicLimit returns max_tokens, given the limit that is set, if any, and the option thinking.
func anthropicLimit(limit int, thinking wire.Value, hasThought bool) int {
	budget := count(thinking.Get("budget_tokens"))
	switch {
	case limit > budget:
		return limit
	case budget > 0: // the API refuses a limit that is not above it
		return budget + cmp.Or(limit, answerTokens)
	case hasThought || thinking.Get("type").Is("adaptive"):
		return thinkingTokens + answerTokens
	}
	return answerTokens
}

// cached marks the last of some blocks as the end of a prefix to cache. The API caches nothing unasked.
func cached(blocks []wire.Value) []wire.Value {
	if last := len(blocks) - 1; last >= 0 {
		blocks[last] = blocks[last].With("cache_control", object("type", "ephemeral"))
	}
	return blocks
}

func (anthropic) path(base string) string {
	return strings.TrimSuffix(strings.TrimSuffix(base, "/messages"), "/v1") + "/v1/messages"
}

func (anthropic) authorize(header http.Header, key string) {
	header.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		header.Set("X-Api-Key", key)
	}
}

func (a anthropic) encode(model string, request Request) (wire.Value, error) {
	messages, err := a.messages(request.Messages)
	var tools []wire.Value
	for _, tool := range request.Tools {
		tools = append(tools, object("name", tool.Get("name"), "description", tool.Get("description").Text(), "input_schema", parametersOf(tool)))
	}
	body := object("messages", messages, "tools", listOf(cached(tools)), "stop_sequences", stringsOf(request.Stop))
	if strings.TrimSpace(request.System) != "" {
		body = body.With("system", listOf(cached([]wire.Value{wire.TextBlock(request.System)})))
	}
	if request.MustCall && tools != nil {
		body = body.With("tool_choice", object("type", "any"))
	}
	if request.OnText != nil {
		body = body.With("stream", wire.True)
	}
	return withCommonFields(body, model, request, "max_tokens"), err
}

// messages joins neighbours of one role: all results of a turn must be in one user message.
func (a anthropic) messages(messages []Message) (wire.Value, error) {
	var roles []string
	var contents [][]wire.Value
	for _, m := range messages {
		blocks, err := a.blocks(m)
		if err != nil {
			return nil, err
		}
		role := m.Role
		if role == Tool {
			role = User
		}
		if last := len(roles) - 1; last >= 0 && roles[last] == role {
			contents[last] = append(contents[last], blocks...)
		} else if len(blocks) > 0 {
			roles, contents = append(roles, role), append(contents, blocks)
		}
	}
	if last := len(roles) - 1; last > 0 && roles[last] == User { // a lone question is seldom asked again
		contents[last] = cached(contents[last])
	}
	encoded := make([]wire.Value, len(roles))
	for i, role := range roles {
		encoded[i] = object("role", role, "content", wire.Array(contents[i]...))
	}
	return wire.Array(encoded...), nil
}

func (anthropic) blocks(m Message) ([]wire.Value, error) {
	blocks := m.thinkingOf("thinking", "redacted_thinking")
	for _, part := range m.Parts {
		switch {
		case part.Kind == Image:
			blocks = append(blocks, object("type", "image", "source", object("type", "base64", "media_type", part.MIME, "data", part.Data)))
		case part.Kind == Audio && m.Role == Tool:
			blocks = append(blocks, wire.TextBlock("(audio, which this model cannot hear)"))
		case part.Kind == Audio:
			return nil, errors.New("its API takes no audio; use a model with api: openai")
		case strings.TrimSpace(part.Text) != "": // a blank block is refused
			blocks = append(blocks, wire.TextBlock(part.Text))
		}
	}
	for _, call := range m.Calls {
		blocks = append(blocks, object("type", "tool_use", "id", call.ID, "name", call.Name, "input", call.Arguments))
	}
	if m.Role != Tool {
		return blocks, nil
	}
	result := object("type", "tool_result", "tool_use_id", m.CallID, "content", listOf(blocks))
	if m.IsError {
		result = result.With("is_error", wire.True)
	}
	return []wire.Value{result}, nil
}

func (a anthropic) decodeReply(d *replyBuilder, reply wire.Value) error {
	if !reply.Get("content").IsArray() {
		return permanentError{errors.New("the reply has no content; see that api and url are right")}
	}
	for i, content := range reply.Get("content").Items() {
		a.begin(d, i, content)
	}
	d.model, d.stop = reply.Get("model").Text(), a.stop(reply)
	a.count(d, reply.Get("usage"))
	return nil
}

func (a anthropic) decodeEvent(d *replyBuilder, event wire.Value) {
	index := count(event.Get("index"))
	switch event.Get("type").Text() {
	case "message_start":
		d.model = event.Get("message", "model").Text()
		a.count(d, event.Get("message", "usage"))
	case "content_block_start":
		a.begin(d, index, event.Get("content_block"))
	case "content_block_delta":
		a.extend(d, d.newest[index], event.Get("delta"))
	case "message_delta":
		d.stop = a.stop(event.Get("delta"))
		a.count(d, event.Get("usage"))
	case "message_stop":
		d.stop = cmp.Or(d.stop, StopEnd)
	}
}

func (anthropic) begin(d *replyBuilder, index int, content wire.Value) {
	switch content.Get("type").Text() {
	case "text":
		d.addText(content.Get("text").Text())
	case "tool_use":
		b := d.addBlock(index)
		b.id, b.name = content.Get("id").Text(), content.Get("name").Text()
		if input := content.Get("input"); len(input.Object()) > 0 { // a stream opens with an empty one
			b.arguments = d.grow(nil, string(input))
		}
	case "thinking", "redacted_thinking":
		d.quirks |= thinks
		d.addBlock(index).thought = d.grow(nil, string(content))
	}
}

func (anthropic) extend(d *replyBuilder, b *block, delta wire.Value) {
	switch kind := strings.TrimSuffix(delta.Get("type").Text(), "_delta"); {
	case kind == "text":
		d.addText(delta.Get("text").Text())
	case b == nil:
	case kind == "input_json":
		b.arguments = d.grow(b.arguments, delta.Get("partial_json").Text())
	case b.thought != nil && (kind == "thinking" || kind == "signature"):
		b.added[kind] = d.grow(b.added[kind], delta.Get(kind).Text())
	}
}

func (anthropic) stop(holder wire.Value) string {
	return cmp.Or(map[string]string{
		"max_tokens": StopLength, "model_context_window_exceeded": StopLength, "stop_sequence": StopSequence, "refusal": StopRefusal,
	}[holder.Get("stop_reason").Text()], StopEnd)
}

// count takes running totals, in which cached input is apart from the rest.
func (anthropic) count(d *replyBuilder, usage wire.Value) {
	input := count(usage.Get("input_tokens")) + count(usage.Get("cache_read_input_tokens")) + count(usage.Get("cache_creation_input_tokens"))
	d.usage = Usage{Input: max(d.usage.Input, input), Output: max(d.usage.Output, count(usage.Get("output_tokens")))}
}
