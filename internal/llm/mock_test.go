package llm

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A mock is a server that answers by a script, and keeps the requests.
type mock struct {
	*Client
	mu   sync.Mutex
	sent []wire.Value
}

// An answer is a status and one body, or several as a stream.
type answer struct {
	status int
	pieces []string
}

func ok(pieces ...string) answer { return answer{http.StatusOK, pieces} }

func refuse(message string) answer {
	return answer{http.StatusBadRequest, []string{`{"error":{"type":"invalid_request_error","message":` + string(wire.String(message)) + `}}`}}
}

func mockOf(t *testing.T, keys string, script func(path string, body wire.Value) answer) *mock {
	m := new(mock)
	m.Client = clientOf(t, keys, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.sent = append(m.sent, body)
		a := script(r.URL.Path, body)
		if a.status != http.StatusOK {
			w.WriteHeader(a.status)
		}
		serve(nil, a.pieces...)(w, r)
	})
	return m
}

func always(pieces ...string) func(string, wire.Value) answer {
	return func(string, wire.Value) answer { return ok(pieces...) }
}

// cutOff is a stream of text that reaches max_tokens.
func cutOff(text string) []string {
	return []string{chunk(string(object("content", text)), `"length"`), "[DONE]"}
}

func (m *mock) requests() []wire.Value {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.sent)
}

func (m *mock) last() wire.Value { return m.requests()[len(m.requests())-1] }

func (m *mock) wantRequests(t *testing.T, n int) {
	t.Helper()
	if sent := m.requests(); len(sent) != n {
		t.Errorf("%d requests were sent, want %d: %.2000s", len(sent), n, sent)
	}
}

// want asks, and checks the reply as "text|call|call|stop". A call with a problem ends in "!".
func (c *Client) want(t *testing.T, request Request, want string) *Reply {
	t.Helper()
	reply, err := c.Complete(t.Context(), request)
	if err != nil {
		t.Fatalf("want %s, got %v", want, err)
	}
	parts := []string{reply.Text()}
	for _, call := range reply.Calls {
		part := fmt.Sprintf("%s%s", call.Name, []byte(call.Arguments))
		if call.Problem != "" {
			part += "!"
		}
		parts = append(parts, part)
	}
	if got := strings.Join(append(parts, reply.Stop), "|"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	return reply
}

func (c *Client) wantError(t *testing.T, request Request, words string, misconfigured bool) {
	t.Helper()
	reply, err := c.Complete(t.Context(), request)
	if failure, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), words) || failure.Misconfigured() != misconfigured {
		t.Errorf("want an error with %q (misconfigured: %t), got %+v, %v", words, misconfigured, reply, err)
	}
}

func lastMessage(body wire.Value) wire.Value {
	messages := body.Get("messages").Items()
	return messages[len(messages)-1]
}

var (
	askWeather   = Request{Messages: hello.Messages, Tools: []wire.Value{weather}}
	callsWeather = `{"choices":[{"message":{"tool_calls":[{"id":"call_1","function":{"name":"weather","arguments":"{}"}}]},"finish_reason":"tool_calls"}]}`
)

// ollamaWrites is Ollama 0.24 with a Hermes template, whose model writes text. It ignores tool_choice,
// swallows all from a call's tag on unless it can parse that, and shows every token in logprobs.
func ollamaWrites(body wire.Value, text string) answer {
	for _, stop := range body.Get("stop").Texts() {
		text, _, _ = strings.Cut(text, stop)
	}
	content, call, _ := strings.Cut(text, "<tool_call>")
	message := object("content", content)
	if parsed := readCall(call); parsed.Name == "weather" && parsed.Problem == "" {
		message = message.With("tool_calls", wire.Array(object("function", object("name", parsed.Name, "arguments", string(parsed.Arguments)))))
	}
	choice := object("message", message, "finish_reason", "stop")
	if body.Get("logprobs").IsTrue() {
		choice = choice.With("logprobs", object("content", wire.Array(object("token", text))))
	}
	return ok(string(object("system_fingerprint", "fp_ollama", "choices", wire.Array(choice), "usage", object("completion_tokens", wire.Int(int64(len(text)/3))))))
}
