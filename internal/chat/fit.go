package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/menu/tokens"
)

// What a model pays beyond the text, in tokens. These are guesses on the safe side.
const (
	perMessage      = 8
	perMedium       = 1500
	perTextProtocol = 300  // of tool_calls: text
	forReply        = 4096 // where max_tokens is not set
	// shortest is the least, in bytes, that a long text is cut to.
	shortest = 200
)

// fit trims a request to the model's context, and reports whether it had to.
// In turn it cuts any one text that would take over half the budget, drops the
// oldest turns, drops the oldest steps of the last turn, and cuts what is left.
// A call and its results stay or go together, and the last message of the user's stays.
func fit(request *llm.Request, cfg *config.Model) (trimmed bool, err error) {
	// Other vendors' encodings take more tokens than o200k, so a tenth is left free.
	budget := (cfg.Context - min(cmp.Or(cfg.MaxTokens, forReply), cfg.Context/4)) * 9 / 10
	if cfg.ToolCalls == config.ToolCallsText && len(request.Tools) > 0 {
		budget -= min(perTextProtocol, budget/4)
	}
	// No token is shorter than a byte, so a short conversation needs no vocabulary.
	bytes := func(text string) int { return len(text) }
	if fixedSize(request, bytes)+total(sizes(request.Messages, bytes)) <= budget {
		return false, nil
	}
	fixed := fixedSize(request, tokens.Count)
	budget -= fixed
	if budget < shortest {
		return false, fmt.Errorf("the tools and instructions take %d tokens, which leaves the model %q no room to talk; "+
			"use mode: search or a smaller profile, or raise models.%[2]s.context from %d", fixed, cfg.Name, cfg.Context)
	}
	// Counting takes time, and so much text is over the budget in any case.
	messages, cut := shorten(request.Messages, 16*budget)
	size := sizes(messages, tokens.Count)
	if total(size) <= budget {
		request.Messages = messages
		return cut, nil
	}
	for i, message := range messages {
		if size[i] > budget/2 && message.Role == llm.Tool {
			messages[i], _ = shortenOne(message, max(shortest, len(message.Text())*(budget/2)/size[i]))
			size[i] = sizeOf(messages[i], tokens.Count)
		}
	}
	var ok bool
	request.Messages, ok = truncateToFit(dropOldest(messages, size, budget), budget)
	if !ok {
		return false, fmt.Errorf("the last message and its calls do not fit the model %q; send less, or raise models.%[1]s.context from %d", cfg.Name, cfg.Context)
	}
	return true, nil
}

// truncateToFit cuts the longest texts ever shorter until all fit. Images and sound go only if that is not enough.
func truncateToFit(messages []llm.Message, budget int) ([]llm.Message, bool) {
	plain, _ := withoutMedia(messages)
	for _, whole := range [][]llm.Message{messages, plain} {
		for limit := 32 * budget; limit >= shortest; limit = limit * 3 / 4 {
			if short, _ := shorten(whole, limit); total(sizes(short, tokens.Count)) <= budget {
				return short, true
			}
		}
	}
	return nil, false
}

// dropOldest drops whole turns, and then whole steps, until the rest fits or only the last of each is left.
func dropOldest(messages []llm.Message, size []int, budget int) []llm.Message {
	excess := total(size) - budget
	for _, role := range []string{llm.User, llm.Assistant} {
		starts := func(m llm.Message) bool { return m.Role == role }
		from := 0
		if role == llm.Assistant {
			from = 1 // the user's message
		}
		for excess > 0 && from < len(messages) {
			next := slices.IndexFunc(messages[from+1:], starts)
			if next < 0 {
				break
			}
			to := from + 1 + next
			excess -= total(size[from:to])
			messages, size = slices.Delete(messages, from, to), slices.Delete(size, from, to)
		}
	}
	return messages
}

// shorten returns a copy in which no text is over limit bytes.
func shorten(messages []llm.Message, limit int) (short []llm.Message, cut bool) {
	short = slices.Clone(messages)
	for i := range short {
		var was bool
		short[i], was = shortenOne(short[i], limit)
		cut = cut || was
	}
	return short, cut
}

// shortenOne keeps the start and the end of a message's text, and says what is missing.
func shortenOne(message llm.Message, limit int) (llm.Message, bool) {
	text := message.Text()
	if len(text) <= limit {
		return message, false
	}
	head, tail := strings.ToValidUTF8(text[:limit*3/4], ""), strings.ToValidUTF8(text[len(text)-limit/4:], "")
	text = fmt.Sprintf("%s\n[%d bytes are left out here, to fit the context]\n%s", head, len(text)-len(head)-len(tail), tail)
	message.Parts = append([]llm.Part{{Kind: llm.Text, Text: text}}, message.Media()...)
	return message, true
}

func fixedSize(request *llm.Request, count func(string) int) int {
	size := count(request.System)
	for _, tool := range request.Tools {
		size += perMessage + count(tool.Get("name").Text()+" "+tool.Get("description").Text()+string(tool.Get("inputSchema")))
	}
	return size
}

func sizes(messages []llm.Message, count func(string) int) []int {
	all := make([]int, len(messages))
	for i, message := range messages {
		all[i] = sizeOf(message, count)
	}
	return all
}

func sizeOf(message llm.Message, count func(string) int) int {
	size := perMessage + count(message.Text()) + perMedium*len(message.Media())
	for _, call := range message.Calls {
		size += perMessage + count(call.Name+string(call.Arguments))
	}
	for _, block := range message.Thinking {
		size += count(block.Get("thinking").Text() + block.Get("text").Text())
	}
	return size
}

func total(sizes []int) (sum int) {
	for _, size := range sizes {
		sum += size
	}
	return sum
}
