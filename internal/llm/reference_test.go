package llm

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// The vendors generate their SDKs' types from their API references. tsc refuses
// a literal with a member that its type lacks, or that has the wrong form.
const referenceTypes = `import type OpenAI from "openai";
import type Anthropic from "@anthropic-ai/sdk";
type Some<T> = T extends (infer Item)[] ? Some<Item>[] : T extends object ? { [K in keyof T]?: Some<T[K]> } : T;
`

func TestRequestsAndSampleRepliesFitTheVendorsOwnTypes(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs Node.js")
	}
	picture := Part{Kind: Image, MIME: "image/png", Data: "AAAA"}
	request := Request{
		System: "Be brief.", MaxTokens: 5, Stop: []string{"END"}, MustCall: true,
		Tools: []wire.Value{weather, wire.Value(`{"name":"now","inputSchema":{"type":"object"}}`)},
		Messages: []Message{
			{Role: User, Parts: []Part{{Kind: Text, Text: "look"}, picture}},
			{Role: Assistant, Parts: Say(Assistant, "Looking.").Parts, Thinking: []wire.Value{
				wire.Value(`{"type":"thinking","thinking":"hm","signature":"s"}`), wire.Value(`{"type":"phase","phase":"commentary"}`),
				wire.Value(`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"e"}`),
			}, Calls: []Call{NewCall("a", "weather", []byte(`{"city":"Oslo"}`)), NewCall("b", "now", nil)}},
			{Role: Tool, CallID: "a"},
			{Role: Tool, CallID: "b", IsError: true},
		},
	}
	var source strings.Builder
	source.WriteString(referenceTypes)
	for name, types := range map[string][2]string{
		"openai":           {"OpenAI.ChatCompletionCreateParamsNonStreaming", "OpenAI.ChatCompletion"},
		"openai stream":    {"OpenAI.ChatCompletionCreateParamsStreaming", "OpenAI.ChatCompletionChunk"},
		"responses":        {"OpenAI.Responses.ResponseCreateParamsNonStreaming", "Some<OpenAI.Responses.Response>"},
		"responses stream": {"OpenAI.Responses.ResponseCreateParamsStreaming", "Some<OpenAI.Responses.ResponseStreamEvent>"},
		"anthropic":        {"Anthropic.MessageCreateParamsNonStreaming", "Some<Anthropic.Message>"},
		"anthropic stream": {"Anthropic.MessageCreateParamsStreaming", "Some<Anthropic.RawMessageStreamEvent>"},
	} {
		api, _, streams := strings.Cut(name, " ")
		if request.OnText = nil; streams {
			request.OnText = func(string) {}
		}
		request.Messages[2].Parts = []Part{{Kind: Text, Text: "sunny"}, picture}
		if api != "responses" {
			request.Messages[2].Parts = append(request.Messages[2].Parts, Part{Kind: Audio, MIME: "audio/wav", Data: "AAAA"})
		}
		var sent wire.Value
		if _, err := clientOf(t, "api: "+api, serve(&sent, replies[name]...)).complete(t.Context(), request); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&source, "(%s) satisfies %s;\n", []byte(sent), types[0])
		for _, piece := range replies[name] {
			if piece != "[DONE]" {
				fmt.Fprintf(&source, "(%s) satisfies %s;\n", piece, types[1])
			}
		}
	}
	node, dir := testenv.Node(t), t.TempDir()
	packages := testenv.Peer("node_modules")
	if _, err := os.Stat(filepath.Join(packages, "openai")); err != nil {
		testenv.Unavailable(t, "the vendors' SDKs are not installed; run make peers")
	}
	if err := os.Symlink(packages, filepath.Join(dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "check.mts"), []byte(source.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	tsc := exec.Command(node, testenv.TSC(t), "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "check.mts")
	tsc.Dir = dir
	if out, err := tsc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
