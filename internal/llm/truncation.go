package llm

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"sync"
)

const (
	// smallestContext keeps out servers that count only uncached tokens, or make a count up.
	smallestContext = 256
	// usualBytesPerToken is more than prose or JSON has with any common tokenizer.
	usualBytesPerToken = 6
	// keptTokens is how many tokens more than half of its context Ollama may keep of a prompt.
	keptTokens = 4
)

// checkPromptWasRead fails if the server cut the prompt to its context without a word, as Ollama does.
// Counts alone cannot prove that, since tokenizers and templates differ. So a suspect prompt is sent
// again with a longer first message: if the count stays the same, that message was dropped or the prompt cut.
func (c *Client) checkPromptWasRead(ctx context.Context, request Request, reply *Reply) error {
	p := measurePrompt(request, reply)
	if p.read == 0 || len(request.Messages) == 0 || !p.ollama && (p.read < smallestContext || p.read > p.bytes) {
		return nil
	}
	padding := c.prompts.suspect(p)
	if padding == 0 {
		return nil
	}
	request.Messages = slices.Clone(request.Messages)
	first := &request.Messages[0]
	first.Parts = append(slices.Clip(first.Parts), Part{Kind: Text, Text: strings.Repeat("x ", padding)})
	request.MaxTokens, request.OnText = 1, nil
	padded, err := c.exchange(ctx, request)
	switch {
	case refusal(err) != nil: // a server that refuses what is too long does not cut it
		c.prompts.clear(p, 0)
	case err != nil && (p.ollama || ctx.Err() != nil):
		return err
	case err != nil: // other servers seldom cut, so the reply stands
	case padded.Usage.Input != p.read:
		c.prompts.clear(p, padded.Usage.Input)
	default:
		return &Error{Model: c.cfg.Name, misconfigured: true, Reason: fmt.Sprintf(
			"its server cut the prompt to fit its context, and read only %d tokens of it; restart Ollama with OLLAMA_CONTEXT_LENGTH=%d or more "+
				"(or raise another server's context), and set models.%s.context to the same", p.read, powerOfTwo(max(2*p.read, p.bytes/3)), c.cfg.Name)}
	}
	return nil
}

// A promptSize is what was sent, and how many tokens the server says that it read.
type promptSize struct {
	bytes     int
	rest      int // the bytes without the first message
	droppable int // at most the tokens of the longest message before the last
	read      int
	ollama    bool
}

func measurePrompt(request Request, reply *Reply) promptSize {
	p := promptSize{bytes: len(request.System), read: reply.Usage.Input, ollama: reply.quirks&isOllama != 0}
	for _, tool := range request.Tools {
		p.bytes += len(tool.Get("name")) + len(tool.Get("description")) + len(tool.Get("inputSchema"))
	}
	first := 0
	for i, message := range request.Messages {
		size := len(message.Text())
		for _, call := range message.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
		p.bytes += size
		if i == 0 {
			first = size
		}
		if i < len(request.Messages)-1 {
			p.droppable = max(p.droppable, size/2+8)
		}
	}
	p.rest = p.bytes - first
	return p
}

// A promptHistory remembers the prompts that a server read whole, so that few are sent twice.
type promptHistory struct {
	mu            sync.Mutex // covers all below
	longest       promptSize
	mostRead      int // the context is no smaller
	bytesPerToken float64
	restRead      map[int]int // by promptSize.rest, the count once the first message is dropped
}

// suspect returns how many words to pad a prompt with in order to test it, or zero if it needs no test.
func (h *promptHistory) suspect(p promptSize) (padding int) {
	const least = 8
	h.mu.Lock()
	defer h.mu.Unlock()
	room := powerOfTwo(max(p.read, h.mostRead, smallestContext)) - p.read
	grown := p.bytes - h.longest.bytes
	restRead, known := h.restRead[p.rest]
	hasFirst := known && p.read > restRead+least/2 // the oldest message is the first to go
	switch {
	case p.ollama && room <= p.droppable && !hasFirst:
		return room + least // past that size, which rules it out for later prompts
	case p.read >= h.mostRead && (p.read%512 == 0 || p.ollama && (p.read%100 == 0 || p.read%512 <= keptTokens)), // a context, or half of one
		float64(p.bytes) > float64(p.read)*max(h.bytesPerToken, usualBytesPerToken),
		p.ollama && grown > 0 && p.read+least < h.longest.read+grown/8: // the prompt grew, and its count did not
		return least
	}
	h.add(p)
	return 0
}

// clear records a suspect prompt that was whole, and how much of its padded copy was read.
func (h *promptHistory) clear(p promptSize, paddedRead int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.add(p)
	h.mostRead = max(h.mostRead, paddedRead)
	if paddedRead > 0 && paddedRead < p.read {
		if h.restRead == nil {
			h.restRead = map[int]int{}
		}
		h.restRead[p.rest] = paddedRead
	}
	h.bytesPerToken = max(h.bytesPerToken, 1.1*float64(p.bytes)/float64(p.read))
}

func (h *promptHistory) add(p promptSize) {
	h.mostRead = max(h.mostRead, p.read)
	if p.bytes > h.longest.bytes {
		h.longest = p
	}
}

// powerOfTwo returns the first that is at least n.
func powerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }
