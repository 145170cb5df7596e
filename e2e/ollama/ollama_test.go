//go:build release

// These tests hold the model client to a real Ollama, in the ways that its mocks stand in for elsewhere.
package ollama_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const context = 256

var tools = []wire.Value{wire.Value(`{"name":"weather","description":"Get the weather.","inputSchema":{"type":"object","properties":{"city":{"type":"string"}}}}`)}

// A server is the base of Ollama's API.
type server string

func TestOllama(t *testing.T) {
	s := server(testenv.ChatModel(t, fmt.Sprint("OLLAMA_CONTEXT_LENGTH=", context)))
	t.Run("a prompt that does not fit fails", s.cutsPrompts)
	t.Run("each API streams and forces a call", s.speaksEachAPI)
	t.Run("a made-up name comes back", s.dropsCalls)
	t.Run("a call that is not forced stops after its name", s.stopsAtName)
	t.Run("the model reads a schema that is behind a reference", s.keepsSchemas)
}

func (s server) client(t *testing.T, keys string) *llm.Client {
	cfg, err := config.Parse("maitre.yaml", fmt.Appendf(nil, "models:\n  m: {url: %q, model: SmolLM2-360M-Instruct, temperature: 0, %s}\n", s, keys))
	if err != nil {
		t.Fatal(err)
	}
	return llm.New(cfg.Models[0])
}

// turns are the user's and the model's in turn.
func turns(tools []wire.Value, texts ...string) llm.Request {
	request := llm.Request{Tools: tools}
	for i, text := range texts {
		request.Messages = append(request.Messages, llm.Say([]string{llm.User, llm.Assistant}[i%2], text))
	}
	return request
}

// repeats gets a call out of a model that is so small that it only copies itself.
func repeats(name string) llm.Request {
	call := "<tool_call>\n{\"name\": \"" + name + "\", \"arguments\": {\"city\": \"Oslo\"}}\n</tool_call>"
	return turns(tools, "Go", call, "Go", call, "Go")
}

func complete(t *testing.T, c *llm.Client, request llm.Request) *llm.Reply {
	t.Helper()
	reply, err := c.Complete(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func wantCall(t *testing.T, reply *llm.Reply, name, arguments string) {
	t.Helper()
	madeUp := name != "weather"
	if len(reply.Calls) != 1 || reply.Calls[0].Name != name || string(reply.Calls[0].Arguments) != arguments || (reply.Calls[0].Problem != "") != madeUp {
		t.Errorf("want %s %s, got %+v", name, arguments, reply)
	}
}

func (s server) cutsPrompts(t *testing.T) {
	cats := func(n int) string { return "Cats:" + strings.Repeat(" cat", n) }
	c := s.client(t, "max_tokens: 1")
	room := context - complete(t, c, turns(nil, "Hello", "Hi", cats(0))).Usage.Input
	if read := complete(t, c, turns(nil, "Hello", "Hi", cats(room-1))).Usage.Input; read != context-1 {
		t.Errorf("it read %d tokens of a prompt that just fits", read)
	}
	for name, request := range map[string]llm.Request{"dropped": turns(nil, "Hello", "Hi", cats(room+1)), "cut": turns(nil, cats(context))} {
		if _, err := c.Complete(t.Context(), request); err == nil || !strings.Contains(err.Error(), "OLLAMA_CONTEXT_LENGTH") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func (s server) speaksEachAPI(t *testing.T) {
	for _, api := range []string{config.APIOpenAI, config.APIResponses, config.APIAnthropic} {
		c, request, shown := s.client(t, "max_tokens: 16, api: "+api), turns(nil, "Hello"), ""
		request.OnText = func(text string) { shown += text }
		if reply := complete(t, c, request); shown == "" || reply.Text() != shown || reply.Usage.Input == 0 {
			t.Errorf("%s: got %+v, streamed %q", api, reply, shown)
		}
		request = turns(tools, "What is the weather in Oslo?")
		request.MustCall, request.NameOnly = true, true
		wantCall(t, complete(t, c, request), "weather", "{}")
	}
}

func (s server) dropsCalls(t *testing.T) {
	c, request := s.client(t, "max_tokens: 40"), repeats("Weather")
	wantCall(t, complete(t, c, request), "Weather", `{"city":"Oslo"}`)
	request.OnText = func(string) {}
	wantCall(t, complete(t, c, request), "Weather", `{"city":"Oslo"}`)
}

func (s server) stopsAtName(t *testing.T) {
	c, request := s.client(t, `max_tokens: 40, call_start: '<tool_call>{"name": "'`), repeats("weather")
	request.NameOnly = true
	whole := complete(t, c, request)
	wantCall(t, whole, "weather", `{"city":"Oslo"}`)
	complete(t, c, request) // shows that Ollama gives its tokens
	short := complete(t, c, request)
	if wantCall(t, short, "weather", "{}"); short.Usage.Output >= whole.Usage.Output {
		t.Errorf("it wrote %d tokens of %d", short.Usage.Output, whole.Usage.Output)
	}
}

func (s server) keepsSchemas(t *testing.T) {
	read := func(members string) int {
		tool := wire.Value(`{"name":"f","inputSchema":{"type":"object",` + members + `}}`)
		return complete(t, s.client(t, "max_tokens: 1"), turns([]wire.Value{tool}, "Hello")).Usage.Input
	}
	got := read(`"properties":{"a":{"$ref":"#/$defs/a"},"b":true},"$defs":{"a":{"oneOf":[{"const":"x"}]}}`)
	if want := read(`"properties":{"a":{"anyOf":[{"enum":["x"]}]},"b":{}}`); got != want {
		t.Errorf("it read %d tokens, want %d", got, want)
	}
}
