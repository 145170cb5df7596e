package llm

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAReplyThatNeverEndsIsGivenUpOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("it streams over 400 MiB")
	}
	event := func(data string) string { return "data: " + data + "\n\n" }
	filler := strings.Repeat("x", 4000)
	text := event(chunk(`{"content":"`+filler+`"}`, "null"))
	begin := func(kind string) string {
		return event(`{"type":"content_block_start","index":0,"content_block":{"type":"` + kind + `"}}`)
	}
	delta := func(kind, key string) string {
		return event(`{"type":"content_block_delta","index":0,"delta":{"type":"` + kind + `_delta","` + key + `":"` + filler + `"}}`)
	}
	for name, c := range map[string]struct{ keys, first, repeated, want string }{
		"body":            {"api: openai", `{"a":"`, filler, "64 MiB"},
		"anthropic body":  {"api: anthropic", `{"a":"`, filler, "64 MiB"},
		"text":            {"api: openai", text, text, "8 MiB of text"},
		"arguments":       {"api: openai", text, event(chunk(`{"tool_calls":[{"function":{"arguments":"`+filler+`"}}]}`, "null")), "8 MiB of text"},
		"call in text":    {"tool_calls: text", event(chunk(`{"content":"[tool-start]"}`, "null")), text, "8 MiB of text"},
		"anthropic text":  {"api: anthropic", begin("text"), delta("text", "text"), "8 MiB of text"},
		"anthropic input": {"api: anthropic", begin("tool_use"), delta("input_json", "partial_json"), "8 MiB of text"},
		"thinking":        {"api: anthropic", begin("thinking"), delta("thinking", "thinking"), "8 MiB of text"},
		"calls":           {"api: anthropic", begin("tool_use"), begin("tool_use"), "10000 calls"},
		"comments":        {"api: openai", text, ": " + filler + "\n\n", "128 MiB"},
		"one event":       {"api: openai", "data: ", filler, "128 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			var tries atomic.Int32
			client := clientOf(t, c.keys, func(w http.ResponseWriter, _ *http.Request) {
				tries.Add(1)
				if strings.HasPrefix(c.first, "data:") {
					w.Header().Set("Content-Type", "text/event-stream")
				}
				for _, err := io.WriteString(w, c.first); err == nil; {
					_, err = io.WriteString(w, c.repeated)
				}
			})
			request := hello
			request.Tools, request.OnText = append(request.Tools, weather), func(string) {}
			if _, err := client.Complete(t.Context(), request); err == nil || !strings.Contains(err.Error(), "ran past "+c.want) || tries.Load() != 1 {
				t.Errorf("after %d tries: %v", tries.Load(), err)
			}
		})
	}
}
