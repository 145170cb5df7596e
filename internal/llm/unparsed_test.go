package llm

import (
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

var unparsedCalls = []string{
	"<tool_call>\n{\"name\": \"weather\", \"arguments\": {}}\n</tool_call>",
	`<|tool_call|>[{"name": "weather", "arguments": {}}]`,
	`[TOOL_CALLS][{"name": "weather", "arguments": {}}]`,
	`[TOOL_CALLS]weather[ARGS]{}`,
	`<|python_tag|>{"name": "weather", "parameters": {}}`,
	"<tool_call>\n<function=weather>\n</function>\n</tool_call>",
	`{"name": "weather", "parameters": {}}`,
	`[{"name": "weather", "arguments": {}}]`,
}

func TestACallLeftInTheTextBlamesTheServerOnlyForARealName(t *testing.T) {
	for _, text := range unparsedCalls {
		mockOf(t, "", always(says(text))).wantError(t, askWeather, "set models.m.tool_calls to text", true)
		mockOf(t, "", always(says(strings.Replace(text, "weather", "Forecast", 1)))).want(t, askWeather, "|Forecast{}|tool_calls")
		mockOf(t, "", always(says(text))).want(t, hello, text+"|end")
	}
	mockOf(t, "", always(says(`On it. <tool_call>{"name": "weather", "arguments": {oops`))).want(t, askWeather, "On it.|weather{}!|tool_calls")
}

func TestTextAboutCallsIsNoCall(t *testing.T) {
	for _, text := range []string{
		"Models write `" + unparsedCalls[1] + "`.", "```\n" + unparsedCalls[0] + "\n```", "Use the <tool_call> tag (or none).", `{"name": "weather"}`, string(weather),
	} {
		mockOf(t, "", always(says(text))).want(t, askWeather, text+"|end")
	}
	mockOf(t, "", always(says("<think>"+unparsedCalls[0]+"</think>No."))).want(t, askWeather, "No.|end")
}

func TestAServerThatHasParsedACallIsNotBlamed(t *testing.T) {
	body := callsWeather
	m := mockOf(t, "", func(string, wire.Value) answer { defer func() { body = says(unparsedCalls[6]) }(); return ok(body) })
	m.want(t, askWeather, "|weather{}|tool_calls")
	m.want(t, askWeather, unparsedCalls[6]+"|end")
}

func TestACallThatOllamaDropsComesBack(t *testing.T) {
	const madeUp = `<tool_call>{"name": "Forecast", "arguments": {"city": "Oslo"}}</tool_call>`
	for text, want := range map[string]string{
		madeUp:             `|Forecast{"city":"Oslo"}|tool_calls`,
		"On it. " + madeUp: `On it. |Forecast{"city":"Oslo"}|tool_calls`,
		`<tool_call>{"name": "weather", "arguments": {oops}}`: `|weather{}!|tool_calls`,
	} {
		m := mockOf(t, "", func(_ string, body wire.Value) answer { return ollamaWrites(body, text) })
		m.want(t, askWeather, want)
		m.want(t, askWeather, want)
		m.wantRequests(t, 3)
	}
	noLogprobs := mockOf(t, "", func(_ string, body wire.Value) answer { return ollamaWrites(body.Without("logprobs"), madeUp) })
	noLogprobs.want(t, askWeather, "|{}!|tool_calls")

	plain := mockOf(t, "", func(_ string, body wire.Value) answer {
		return ollamaWrites(body, "It is sunny in Oslo, as it always is.")
	})
	plain.want(t, askWeather, "It is sunny in Oslo, as it always is.|end")
	plain.wantRequests(t, 1)
}

func FuzzFindCall(f *testing.F) {
	for _, text := range unparsedCalls {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if before, call, found := findCall(text); found && (!call.Arguments.IsObject() || !strings.Contains(text, before)) {
			t.Fatalf("got %q and %+v", before, call)
		}
	})
}
