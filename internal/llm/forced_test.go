package llm

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const restOfCall = `weather", "arguments": {"city": "Oslo"}}`

var (
	mustCall = Request{Messages: hello.Messages, Tools: askWeather.Tools, MustCall: true}
	mustName = Request{Messages: hello.Messages, Tools: askWeather.Tools, MustCall: true, NameOnly: true}
)

func isOpened(body wire.Value) bool { return lastMessage(body).Get("role").Is(Assistant) }

// unwilling is a model on Ollama that calls only if the call is opened for it.
func unwilling(rest string) func(string, wire.Value) answer {
	return func(_ string, body wire.Value) answer {
		if isOpened(body) {
			return ollamaWrites(body, rest)
		}
		return ollamaWrites(body, "I would rather not.")
	}
}

func TestToolChoiceForcesACallWhereItWorks(t *testing.T) {
	for api, want := range map[string]string{"openai": `"required"`, "responses": `"required"`, "anthropic": `{"type":"any"}`} {
		m := mockOf(t, "api: "+api, always(replies[api+" stream"]...))
		m.want(t, mustCall, `Hé|weather{"n":12345678901234567890}|now{}|tool_calls`)
		if m.wantRequests(t, 1); string(m.last().Get("tool_choice")) != want {
			t.Errorf("%s: sent %s", api, m.last())
		}
	}
}

func TestTheCallIsOpenedOnceToolChoiceHasBeenIgnored(t *testing.T) {
	for keys, start := range map[string]string{"": hermesCallStart, "tool_calls: text": `[tool-start]{"tool": "`} {
		m := mockOf(t, keys, unwilling(restOfCall))
		request := mustCall
		request.OnText = func(text string) { t.Errorf("%q was shown", text) }
		m.want(t, request, `|weather{"city":"Oslo"}|tool_calls`)
		m.want(t, mustName, `|weather{}|tool_calls`)
		if m.wantRequests(t, 3); !lastMessage(m.last()).Get("content").Is(start) || string(m.last().Get("stop")) != `["\""]` {
			t.Errorf("sent %s", m.last())
		}
	}
}

func TestCallStartOpensTheCallAtOnce(t *testing.T) {
	const start = `<|tool_call|>[{"name": "`
	keys := "call_start: '" + start + "'"
	m := mockOf(t, keys, unwilling(`Forecast", "arguments": {"a": "<think></think>"}}]`))
	m.want(t, mustCall, `|Forecast{"a":"<think></think>"}|tool_calls`)
	m.want(t, mustName, `|Forecast{}|tool_calls`)
	if m.wantRequests(t, 2); !lastMessage(m.last()).Get("content").Is(start) || m.last().Get("tool_choice") != nil {
		t.Errorf("sent %s", m.last())
	}
	mockOf(t, keys, always(says(start+"weather"))).want(t, mustName, `|weather{}|tool_calls`) // as llama.cpp repeats it
	mockOf(t, keys, always(callsWeather)).want(t, mustCall, `|weather{}|tool_calls`)
	mockOf(t, keys, unwilling(`now", "arguments": {}}<tool_call>{"name": "`+restOfCall)).want(t, mustCall, `|now{}|weather{"city":"Oslo"}|tool_calls`)
	mockOf(t, keys, unwilling("I am sorry, but I cannot do that.")).wantError(t, mustName, "set models.m.call_start", false)
}

func TestALongAnswerInWordsIsGivenUp(t *testing.T) {
	c := clientOf(t, "", func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); isOpened(body) {
			fmt.Fprint(w, says("weather"))
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\n\n", chunk(`{"content":"`+strings.Repeat("and so on ", 30)+`"}`, "null"))
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	c.want(t, mustName, "|weather{}|tool_calls")
}

func TestACutOffInThinkingDoesNotShowThatToolChoiceIsIgnored(t *testing.T) {
	m := mockOf(t, "", always(`{"choices":[{"message":{"reasoning":"hm"},"finish_reason":"length"}]}`))
	m.want(t, mustCall, "|length")
	m.wantRequests(t, 1)
}

func TestNameOnlyStopsACallThatIsNotForced(t *testing.T) {
	request := askWeather
	request.NameOnly = true
	for keys, start := range map[string]string{"tool_calls: text": `[tool-start]{"tool": "`, `call_start: '<tool_call>{"name": "'`: `<tool_call>{"name": "`} {
		m := mockOf(t, keys, func(_ string, body wire.Value) answer { return ollamaWrites(body, start+restOfCall) })
		m.want(t, request, `|weather{"city":"Oslo"}|tool_calls`)
		if _, err := m.Complete(t.Context(), request); err != nil { // shows whether Ollama gives its tokens
			t.Fatal(err)
		}
		m.want(t, request, `|weather{}|tool_calls`)
		m.wantRequests(t, 3)
	}
}

func TestNameOnlyDoesNotStopThinking(t *testing.T) {
	request, thought := askWeather, ""
	request.NameOnly = true
	m := mockOf(t, "tool_calls: text", func(_ string, body wire.Value) answer {
		defer func() { thought = "<think>" + considered + "</think>" }()
		return ollamaWrites(body, thought+"No.")
	})
	for range 3 {
		m.want(t, request, "No.|end")
	}
	m.wantRequests(t, 4)
}

func TestAnOpenedCallThatIsCutOffSaysSo(t *testing.T) {
	for rest, want := range map[string]string{`weather", "arguments": {"ci`: "|weather{}!|length", restOfCall + " and": `|weather{"city":"Oslo"}|tool_calls`} {
		mockOf(t, `call_start: '{"name": "'`, always(cutOff(rest)...)).want(t, mustCall, want)
	}
}

func TestWhatAnOpenedCallTeaches(t *testing.T) {
	for rest, want := range map[string]quirks{"weather": ignoresToolChoice, "Forecast": 0, "Sure!": refusesPrefill, "": refusesPrefill} {
		m := mockOf(t, "", func(_ string, body wire.Value) answer {
			if isOpened(body) {
				return ok(says(rest))
			}
			return ok(says("No."))
		})
		if want == refusesPrefill {
			m.wantError(t, mustName, "a call cannot be forced", false)
			m.wantError(t, mustName, "a call cannot be forced", false)
			m.wantRequests(t, 3+1)
		} else {
			m.want(t, mustName, "|"+rest+"{}|tool_calls")
		}
		if got := quirks(m.quirks.Load()) & (ignoresToolChoice | refusesPrefill); got != want {
			t.Errorf("%q taught %b, want %b", rest, got, want)
		}
	}
}
