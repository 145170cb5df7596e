package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const secret = "sk-test-0123456789abcdef"

var (
	weather = wire.Value(`{"name":"weather","description":"Get the weather.","inputSchema":{"type":"object","properties":{"city":{"type":"string","description":"A city.","enum":["Oslo"]}},"required":["city"]}}`)
	hello   = Request{Messages: []Message{Say(User, "hello")}}
)

func clientOf(t *testing.T, keys string, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	cfg, err := config.Parse("maitre.yaml", fmt.Appendf(nil, "models:\n  m: {url: %q, key: %s, %s}\n", server.URL, secret, keys))
	if err != nil {
		t.Fatal(err)
	}
	return New(cfg.Models[0])
}

// serve answers with one body, or with several as a stream, and keeps the request's body in sent.
func serve(sent *wire.Value, pieces ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); sent != nil {
			*sent = body
		}
		if len(pieces) == 1 {
			fmt.Fprint(w, pieces[0])
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, piece := range pieces {
			fmt.Fprintf(w, "data: %s\n\n", piece)
		}
	}
}

func says(text string) string {
	return `{"choices":[{"message":{"content":` + string(wire.String(text)) + `},"finish_reason":"stop"}]}`
}

func chunk(delta, finish string) string {
	return `{"id":"c","object":"chat.completion.chunk","created":1,"model":"real","choices":[{"index":0,"delta":` + delta + `,"finish_reason":` + finish + `}]}`
}

var outputItems = []string{
	`{"type":"message","id":"m","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Hé","annotations":[]}]}`,
	`{"type":"function_call","id":"fc_a","call_id":"a","name":"weather","arguments":"{\"n\": 12345678901234567890}"}`,
	`{"type":"function_call","id":"fc_b","call_id":"b","name":"now","arguments":"{}"}`,
}

// replies are one answer in each API's two forms. reference_test.go holds them to the vendors' types.
var replies = map[string][]string{
	"openai": {`{"id":"c","object":"chat.completion","created":1,"model":"real","choices":[{"index":0,"logprobs":null,"finish_reason":"tool_calls","message":{"role":"assistant","content":"Hé","refusal":null,"tool_calls":[` +
		`{"id":"a","type":"function","function":{"name":"weather","arguments":"{\"n\": 12345678901234567890}"}},{"id":"b","type":"function","function":{"name":"now","arguments":""}}]}}],` +
		`"usage":{"prompt_tokens":30,"completion_tokens":7,"total_tokens":37}}`},
	"openai stream": {
		chunk(`{"role":"assistant","content":"H"}`, "null"), chunk(`{"content":"é"}`, "null"),
		chunk(`{"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"weather","arguments":"{\"n\": 1234"}}]}`, "null"),
		chunk(`{"tool_calls":[{"index":1,"id":"b","type":"function","function":{"name":"now","arguments":""}}]}`, "null"),
		chunk(`{"tool_calls":[{"index":0,"function":{"arguments":"5678901234567890}"}}]}`, "null"), chunk(`{}`, `"tool_calls"`),
		`{"id":"c","object":"chat.completion.chunk","created":1,"model":"real","choices":[],"usage":{"prompt_tokens":30,"completion_tokens":7,"total_tokens":37}}`, "[DONE]",
	},
	"responses": {`{"id":"r","object":"response","model":"real","status":"completed","error":null,"output":[` + strings.Join(outputItems, ",") + `],"usage":{"input_tokens":30,"output_tokens":7}}`},
	"responses stream": {
		`{"type":"response.created","response":{"id":"r","status":"in_progress","output":[]}}`,
		`{"type":"response.output_text.delta","output_index":0,"delta":"H"}`, `{"type":"response.output_text.delta","output_index":0,"delta":"é"}`,
		`{"type":"response.output_item.done","output_index":0,"item":` + outputItems[0] + `}`,
		`{"type":"response.output_item.added","output_index":1,"item":{"type":"function_call","call_id":"a","name":"weather","arguments":""}}`,
		`{"type":"response.output_item.done","output_index":1,"item":` + outputItems[1] + `}`,
		`{"type":"response.output_item.done","output_index":2,"item":` + outputItems[2] + `}`,
		`{"type":"response.completed","response":{"model":"real","status":"completed","usage":{"input_tokens":30,"output_tokens":7}}}`,
	},
	"anthropic": {`{"id":"m","type":"message","role":"assistant","model":"real","stop_reason":"tool_use","content":[{"type":"text","text":"Hé"},` +
		`{"type":"tool_use","id":"a","name":"weather","input":{"n":12345678901234567890}},{"type":"tool_use","id":"b","name":"now","input":{}}],` +
		`"usage":{"input_tokens":10,"cache_read_input_tokens":20,"output_tokens":7}}`},
	"anthropic stream": {
		`{"type":"message_start","message":{"id":"m","type":"message","role":"assistant","model":"real","content":[],"usage":{"input_tokens":10,"cache_creation_input_tokens":20,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Hé"}}`, `{"type":"content_block_stop","index":0}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"weather","input":{}}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"n\": 1234"}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"5678901234567890}"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"b","name":"now","input":{}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":7}}`, `{"type":"message_stop"}`,
	},
}

func TestEveryFormOfAReplyReadsTheSame(t *testing.T) {
	want := &Reply{Message: Say(Assistant, "Hé"), Stop: StopCalls, Model: "real", Usage: Usage{30, 7}}
	want.Calls = []Call{{ID: "a", Name: "weather", Arguments: wire.Value(`{"n":12345678901234567890}`)}, {ID: "b", Name: "now", Arguments: wire.EmptyObject}}
	for name, pieces := range replies {
		request, streamed := hello, ""
		request.OnText = func(text string) { streamed += text }
		got, err := clientOf(t, "api: "+strings.Fields(name)[0], serve(nil, pieces...)).Complete(t.Context(), request)
		if err != nil || !reflect.DeepEqual(got.Message, want.Message) || got.Stop != want.Stop || got.Model != want.Model || got.Usage != want.Usage || streamed != "Hé" {
			t.Errorf("%s: got %+v, %v, streamed %q", name, got, err, streamed)
		}
	}
}

func TestCallsThatShareAnIndexOrLackAnIDStayApart(t *testing.T) {
	call := func(id string) string {
		return chunk(`{"tool_calls":[{"index":0,"id":"`+id+`","function":{"name":"f","arguments":{"id":"`+id+`"}}}]}`, "null")
	}
	got, err := clientOf(t, "", serve(nil, call("a"), call("b"), "[DONE]")).Complete(t.Context(), hello)
	if err != nil || len(got.Calls) != 2 || string(got.Calls[1].Arguments) != `{"id":"b"}` {
		t.Fatalf("got %+v, %v", got, err)
	}
	got, err = clientOf(t, "", serve(nil, `{"choices":[{"message":{"tool_calls":[{"function":{"name":"f"}},{"function":{"name":"g","arguments":"{oops"}}]}}]}`)).Complete(t.Context(), hello)
	if err != nil || got.Calls[0].ID == "" || got.Calls[0].ID == got.Calls[1].ID || got.Calls[0].Problem != "" || got.Calls[1].Problem == "" {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestNoOptionIsSentUnlessSet(t *testing.T) {
	for keys, want := range map[string]string{
		"api: openai":    `{"messages":[{"role":"user","content":"hello"}],"model":"m"}`,
		"api: anthropic": `{"messages":[{"role":"user","content":[{"type":"text","text":"hello"}]}],"model":"m","max_tokens":4096}`,
		"api: responses": `{"input":[{"role":"user","content":"hello"}],"store":false,"include":["reasoning.encrypted_content"],"model":"m"}`,
		"model: x, temperature: 0, max_tokens: 9, options: {top_p: 0.5}": `{"messages":[{"role":"user","content":"hello"}],"model":"x","max_tokens":9,"temperature":0,"top_p":0.5}`,
	} {
		var sent wire.Value
		if _, err := clientOf(t, keys, serve(&sent, `{"choices":[{"message":{}}],"content":[],"output":[]}`)).Complete(t.Context(), hello); err != nil || string(sent) != want {
			t.Errorf("%s: sent %s, %v", keys, sent, err)
		}
	}
}

func TestEachAPIGetsItsPathAndKey(t *testing.T) {
	for api, want := range map[string]string{
		"openai": "/v1/chat/completions|Bearer " + secret + "||", "anthropic": "/v1/messages||" + secret + "|2023-06-01",
		"responses": "/v1/responses|Bearer " + secret + "||",
	} {
		var got string
		_, _ = clientOf(t, "api: "+api, func(_ http.ResponseWriter, r *http.Request) {
			got = strings.Join([]string{r.URL.Path, r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"), r.Header.Get("Anthropic-Version")}, "|")
		}).Complete(t.Context(), hello)
		if got != want {
			t.Errorf("%s: got %s", api, got)
		}
	}
	for base, want := range map[string]string{
		"http://h/v1/": "http://h/v1/chat/completions", "http://h/v1/chat/completions": "http://h/v1/chat/completions",
		"http://h/openai/deployments/d?api-version=1": "http://h/openai/deployments/d/chat/completions?api-version=1",
	} {
		if got, _ := endpoint(base, openAI{}.path); got.String() != want {
			t.Errorf("%s gives %s", base, got)
		}
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	var times []time.Time
	c := clientOf(t, "", func(w http.ResponseWriter, r *http.Request) {
		if times = append(times, time.Now()); len(times) > 1 {
			serve(nil, says("ok"))(w, r)
			return
		}
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	if reply, err := c.Complete(t.Context(), hello); err != nil || reply.Text() != "ok" || times[1].Sub(times[0]) < time.Second {
		t.Fatalf("got %v, %v at %v", reply, err, times)
	}
	date := http.Header{"Retry-After": {time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)}}
	if got := retryAfter(date); got < 50*time.Minute || got > time.Hour {
		t.Errorf("a date an hour ahead gives %s", got)
	}
}

func TestFailuresAreErrorsThatNameTheFixAndNoSecret(t *testing.T) {
	status := func(code int, body string, header ...string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			if header != nil {
				w.Header().Set(header[0], header[1])
			}
			w.WriteHeader(code)
			fmt.Fprint(w, body)
		}
	}
	for _, c := range []struct {
		handler http.HandlerFunc
		tries   int32
		want    string
	}{
		{status(401, `{"error":{"message":"Bad key `+secret+`."}}`), 1, "Bad key [redacted]; check models.m.key"},
		{status(400, `{"error":"x does not support tools"}`), 1, "tool_calls to text"},
		{status(307, "", "Location", "/elsewhere"), 1, "check url"},
		{status(429, `{"error":{"code":"insufficient_quota","message":"no credit"}}`), 1, "no credit; add credit"},
		{status(400, `{"error":{"message":"Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length 130 instead."}}`), 1, "mode: search"},
		{status(400, `{"error":{"message":"Provider returned error","code":400,"metadata":{"raw":"{\"message\":\"Too long\"}","provider_name":"P"}}}`), 1, "Provider returned error: Too long"},
		{status(429, `[{"error":{"code":429,"message":"Over quota.","details":[{"@type":"type.googleapis.com/google.rpc.QuotaFailure"},`+
			`{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"3600s"}]}}]`), 1, "429: Over quota. (it asks for a wait of 1h"},
		{serve(nil, chunk(`{}`, `"error"`), "[DONE]"), 2, "failed in the middle"},
		{status(429, "", "Retry-After", "86400"), 1, "a wait of 24h"},
		{status(529, `{"error":{"message":"Overloaded"}}`, "Retry-After-Ms", "1"), 2, "Overloaded"},
		{status(200, "<html>"), 1, "not JSON"},
		{status(200, `{"choices":[]}`), 1, "no message"},
		{serve(nil, chunk(`{}`, "null"), `{"error":{"message":"boom"}}`), 2, "boom"},
		{serve(nil, chunk(`{"content":"a"}`, "null"), chunk(`{}`, "null")), 1, "broke off"}, // its text has been shown
	} {
		var tries atomic.Int32
		request := hello
		request.OnText = func(string) {}
		_, err := clientOf(t, "retries: 1", func(w http.ResponseWriter, r *http.Request) { tries.Add(1); c.handler(w, r) }).Complete(t.Context(), request)
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), c.want) || tries.Load() != c.tries {
			t.Errorf("want %q after %d tries; got %v after %d", c.want, c.tries, err, tries.Load())
		}
	}
}

func TestAModelThatRefusesMaxTokensAndTemperatureStillAnswers(t *testing.T) {
	var last wire.Value
	c := clientOf(t, "max_tokens: 9", func(w http.ResponseWriter, r *http.Request) {
		if last, _ = io.ReadAll(r.Body); last.Get("max_tokens") != nil {
			http.Error(w, `{"error":{"message":"Use 'max_completion_tokens' instead."}}`, http.StatusBadRequest)
		} else if last.Get("temperature") != nil {
			http.Error(w, `{"error":{"message":"Unsupported value: 'temperature'."}}`, http.StatusBadRequest)
		} else {
			fmt.Fprint(w, says("ok"))
		}
	})
	if _, err := c.Complete(t.Context(), Request{Messages: hello.Messages, Temperature: new(0.5)}); err != nil || string(last.Get("max_completion_tokens")) != "9" {
		t.Fatalf("sent %s, %v", last, err)
	}
}

func TestConcurrencyIsBounded(t *testing.T) {
	arrived, release := make(chan bool, 9), make(chan bool)
	c := clientOf(t, "concurrency: 2", func(w http.ResponseWriter, _ *http.Request) {
		arrived <- true
		<-release
		fmt.Fprint(w, says("ok"))
	})
	var open sync.WaitGroup
	for range 2 {
		open.Go(func() { _, _ = c.Complete(t.Context(), hello) })
		<-arrived
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := c.Complete(ctx, hello)
	close(release)
	if open.Wait(); !errors.Is(err, context.DeadlineExceeded) || len(arrived) != 0 {
		t.Fatalf("a third request got %v, and %d arrived", err, len(arrived))
	}
}

func TestThinkingGoesBackWithItsCalls(t *testing.T) {
	var sent wire.Value
	c := clientOf(t, "api: anthropic", serve(&sent,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"hm"}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"s"}}`, `{"type":"message_stop"}`))
	reply, err := c.Complete(t.Context(), hello)
	if err == nil {
		_, err = c.Complete(t.Context(), Request{Messages: []Message{hello.Messages[0], reply.Message}})
	}
	if err != nil || reply.Text() != "" || !strings.Contains(string(sent), `{"type":"thinking","thinking":"hm","signature":"s"}`) {
		t.Fatalf("sent %s, %v", sent, err)
	}
}

func TestEmbeddingsComeInTheOrderOfTheirTexts(t *testing.T) {
	c := clientOf(t, "", serve(nil, `{"data":[{"index":1,"embedding":[2]},{"index":0,"embedding":[1]}]}`))
	if got, err := c.Embed(t.Context(), []string{"a", "b"}); err != nil || !reflect.DeepEqual(got, [][]float32{{1}, {2}}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := c.Embed(t.Context(), []string{"a", "b", "c"}); err == nil {
		t.Error("two vectors passed for three texts")
	}
}
