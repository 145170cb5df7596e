//go:build release

package evals_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// The figures of docs/tune.md come from longer runs. This shows that a real server and model take what maitre sends.
func TestARealModelThroughBothAPIs(t *testing.T) {
	url := testenv.ChatModel(t)
	p := newProject(t, "", takesLongest)
	p.write("s.json", `{"tools":[
{"name":"get_weather","description":"Get the weather in a city.","inputSchema":{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}},
{"name":"play_song","description":"Play a song.","inputSchema":{"type":"object","properties":{"title":{"type":"string"}},"required":["title"]}}]}`)
	p.write("maitre.yaml", fmt.Sprintf(`servers:
  s: {catalog: s.json, prefix: ""}
models:
  openai: &small {url: %q, model: SmolLM2-360M-Instruct, tool_calls: text, tool_example: true, temperature: 0, max_tokens: 60, concurrency: 1}
  anthropic: {<<: *small, api: anthropic}
`, url))
	p.write("cases.jsonl", `{"query": "What is the weather in Paris?", "tools": ["get_weather"], "arguments": {"city": "Paris"}}`+"\n"+
		`{"query": "Play the song Yesterday.", "tools": ["play_song"], "arguments": {"title": "Yesterday"}}`)
	for _, api := range []string{"openai", "anthropic"} {
		report := p.json(with(evalTools, "--model", api)...)
		p.figures(report, map[string]float64{"answered": 2, "failed": 0})
		// So small a model gets even easy cases wrong; one right call shows that its text is read as a call.
		if misses := report.Get("misses"); len(misses.Items()) > 1 {
			t.Errorf("%s: %s", api, []byte(misses))
		}
		if read, _ := report.Get("tokens", "input").Int(); read < 400 {
			t.Errorf("%s: two prompts count as %d tokens", api, read)
		}
		// A chat streams. Its tool has no server to run on, so the call is all that can be checked.
		out, told := p.run(0, "chat", "--model", api, "--json", "-p", "What is the weather in Paris?")
		if !strings.Contains(out, "get_weather") || !strings.Contains(out, "Paris") {
			t.Errorf("%s: %s%s", api, out, told)
		}
	}
}
