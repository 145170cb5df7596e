package llm

import "github.com/maitre-mcp/maitre/internal/mcp/wire"

// Chat Completions has no place for thinking, so each vendor has added its own.

// The indexes of thinking in a replyBuilder, where calls have those from zero up.
const contentIndex, detailsIndex = -1, -2

// readReasoning takes the thinking from a message, or from a piece of one.
func readReasoning(d *replyBuilder, message wire.Value) {
	if text := message.Get("reasoning").Text(); text != "" { // Ollama's and OpenRouter's, which neither needs back
		d.size, d.quirks = d.size+len(text), d.quirks|thinks
	}
	for _, part := range message.Get("content").Items() {
		if part.Get("type").Is("thinking") { // Mistral's
			d.quirks |= thinks
		}
	}
	if text := message.Get("reasoning_content").Text(); text != "" { // DeepSeek's
		if d.newest[contentIndex] == nil {
			d.addBlock(contentIndex).thought = object("type", "reasoning_content")
		}
		b := d.newest[contentIndex]
		b.added["text"], d.quirks = d.grow(b.added["text"], text), d.quirks|thinks|needsReasoningContent
	}
	for _, detail := range message.Get("reasoning_details").Items() { // OpenRouter's
		d.quirks |= thinks
		if !continuesDetail(d.newest[detailsIndex], detail) {
			d.addBlock(detailsIndex).thought = d.grow(nil, string(detail))
			continue
		}
		b := d.newest[detailsIndex]
		for _, key := range []string{"text", "signature"} {
			if more := detail.Get(key).Text(); more != "" {
				b.added[key] = d.grow(b.added[key], more)
			}
		}
	}
}

// continuesDetail reports whether detail is more of a text that a stream gives in pieces. Its signature comes last.
func continuesDetail(last *block, detail wire.Value) bool {
	return last != nil && last.thought.Get("type").Is("reasoning.text") && detail.Get("type").Is("reasoning.text") &&
		last.thought.Get("signature").Text() == "" && last.added["signature"] == nil
}

// withReasoning gives a message's thinking back. DeepSeek wants reasoning_content even where there was
// none, and Mistral refuses it, so only a server that has used that member gets it.
func withReasoning(encoded wire.Value, m Message, request Request) wire.Value {
	if m.Role == Assistant && request.has(needsReasoningContent) {
		text := ""
		for _, block := range m.thinkingOf("reasoning_content") {
			text += block.Get("text").Text()
		}
		encoded = encoded.With("reasoning_content", wire.String(text))
	}
	if details := m.thinkingOf("reasoning.text", "reasoning.summary", "reasoning.encrypted"); len(details) > 0 {
		encoded = encoded.With("reasoning_details", wire.Array(details...))
	}
	return encoded
}
