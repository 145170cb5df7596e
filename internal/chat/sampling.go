package chat

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func samplingRequest(params wire.Value) (llm.Request, error) {
	limit, _ := params.Get("maxTokens").Int()
	choice := params.Get("toolChoice", "mode")
	request := llm.Request{System: params.Get("systemPrompt").Text(), MaxTokens: int(max(limit, 0)), MustCall: choice.Is("required")}
	if !choice.Is("none") {
		request.Tools = params.Get("tools").Items()
	}
	if temperature := params.Get("temperature"); temperature.IsNumber() {
		request.Temperature = new(number(temperature))
	}
	for _, stop := range params.Get("stopSequences").Items() {
		request.Stop = append(request.Stop, stop.Text())
	}
	for i, message := range params.Get("messages").Items() {
		role := message.Get("role").Text()
		if role != llm.User && role != llm.Assistant {
			return request, wire.Errorf(wire.CodeInvalidParams, `messages[%d].role must be "user" or "assistant"`, i)
		}
		request.Messages = append(request.Messages, samplingMessages(role, message.Get("content"))...)
	}
	if request.Messages == nil {
		return request, wire.Errorf(wire.CodeInvalidParams, "params.messages must hold at least one message")
	}
	if !answersEveryCall(request.Messages) {
		return request, wire.Errorf(wire.CodeInvalidParams, "each tool_use needs its tool_result in the next message, which may hold nothing else")
	}
	return request, nil
}

// samplingMessages gives several for one that holds tools' results.
func samplingMessages(role string, content wire.Value) (messages []llm.Message) {
	message := llm.Message{Role: role}
	for _, block := range blocksOf(content) {
		switch block.Get("type").Text() {
		case "tool_use":
			message.Calls = append(message.Calls, llm.NewCall(block.Get("id").Text(), block.Get("name").Text(), block.Get("input")))
		case "tool_result":
			messages = append(messages, llm.Result(block.Get("toolUseId").Text(), block))
		default:
			message.Parts = append(message.Parts, llm.PartOf(block))
		}
	}
	if message.Parts != nil || message.Calls != nil {
		messages = slices.Insert(messages, 0, message)
	}
	return messages
}

func blocksOf(content wire.Value) []wire.Value {
	if content.IsObject() {
		return []wire.Value{content}
	}
	return content.Items()
}

// answersEveryCall checks the rule of MCP 2025-11-25, Sampling, "Tool Use and Result Balance".
func answersEveryCall(messages []llm.Message) bool {
	open := map[string]bool{}
	for _, message := range messages {
		if isResult := message.Role == llm.Tool; isResult && !open[message.CallID] || !isResult && len(open) > 0 {
			return false
		}
		delete(open, message.CallID)
		for _, call := range message.Calls {
			open[call.ID] = true
		}
	}
	return len(open) == 0
}

func samplingResult(reply *llm.Reply) wire.Value {
	content := wire.TextBlock(reply.Text())
	if len(reply.Calls) > 0 {
		var blocks []wire.Value
		if reply.Text() != "" {
			blocks = append(blocks, content)
		}
		for _, call := range reply.Calls {
			blocks = append(blocks, wire.Object{}.Set("type", wire.String("tool_use")).Set("id", wire.String(call.ID)).
				Set("name", wire.String(call.Name)).Set("input", call.Arguments).Encode())
		}
		content = wire.Array(blocks...)
	}
	stop := map[string]string{
		llm.StopEnd: "endTurn", llm.StopCalls: "toolUse", llm.StopLength: "maxTokens", llm.StopSequence: "stopSequence",
	}[reply.Stop]
	return wire.Object{}.Set("role", wire.String(llm.Assistant)).Set("content", content).
		Set("model", wire.String(reply.Model)).Set("stopReason", wire.String(cmp.Or(stop, reply.Stop))).Encode()
}

// chooseModel goes by the first hint that names a model, and then by the
// priorities. A tie goes to usual, the conversation's model.
// See MCP 2025-11-25, Sampling, "Model Preferences".
func chooseModel(cfg *config.Config, preferences wire.Value, request llm.Request, usual string) string {
	hasAudio := slices.ContainsFunc(request.Messages, func(message llm.Message) bool {
		return slices.ContainsFunc(message.Parts, func(part llm.Part) bool { return part.Kind == llm.Audio })
	})
	able := slices.DeleteFunc(slices.Clone(cfg.Models), func(m *config.Model) bool {
		return m.Unusable != nil || hasAudio && (m.API == config.APIAnthropic || m.API == config.APIResponses) || m.Name == cfg.Search.Embeddings && m.Name != usual
	})
	for _, hint := range preferences.Get("hints").Items() {
		name := strings.ToLower(hint.Get("name").Text())
		named := slices.DeleteFunc(slices.Clone(able), func(m *config.Model) bool {
			return !strings.Contains(strings.ToLower(m.Name), name) && !strings.Contains(strings.ToLower(m.Model), name)
		})
		if name != "" && len(named) > 0 {
			able = named
			break
		}
	}
	chosen, best := usual, -1.0
	for _, m := range able {
		score := priority(preferences, "cost")*(1-m.Cost) + priority(preferences, "speed")*m.Speed + priority(preferences, "intelligence")*m.Intelligence
		if score > best || score == best && m.Name == usual {
			chosen, best = m.Name, score
		}
	}
	return chosen
}

func priority(preferences wire.Value, name string) float64 {
	return min(max(number(preferences.Get(name+"Priority")), 0), 1)
}

// number gives zero for what is not one.
func number(v wire.Value) float64 {
	n, err := strconv.ParseFloat(string(v), 64)
	if err != nil {
		return 0
	}
	return n
}
