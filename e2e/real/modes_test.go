package real

import (
	"os"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// modeExchanges reach python_server.py's tools with none of them listed.
var modeExchanges = map[string][]exchange{
	"search": {
		{call("search_tools", object{"query": "add"}), `"name":"py-add"`},
		{call("browse_tools", object{}), `"path":"py"`},
		{call("call_tool", object{"name": "py-add", "arguments": object{"a": 2, "b": 3}}), "5"},
		{call("call_tool", object{"name": "py-count", "arguments": `{"to": 3}`}).withProgress(3), "counted to 3"},
		{call("call_tool", object{"name": "py-greet"}), "Hello, Ada"},
	},
	"code": {
		{call("search_tools", object{"query": "add"}), "a: number"},
		{call("run_code", object{"code": `return Promise.all([tools["py-add"]({a: 20, b: 22}), tools["py-greet"]({})])`}), "Hello, Ada"},
		{call("run_code", object{"code": `return tools["py-ask_model"]({text: "hi"})`}), "You said: hi"},
		{call("run_code", object{"code": `return tools["py-count"]({to: 3})`}).withProgress(3), "counted to 3"},
	},
}

func TestRealClientsInSearchAndCodeMode(t *testing.T) {
	t.Parallel()
	server := entry{"py", object{"command": testenv.Python(t), "args": []string{testenv.Peer("python_server.py"), "py", "stdio"}}}
	for mode, exchanges := range modeExchanges {
		for _, c := range []client{typescript1, typescript2, pythonModern, goLegacy} {
			t.Run(mode+"/"+c.name, func(t *testing.T) {
				text, err := os.ReadFile(writeConfig(t, "shared", []entry{server}))
				if err != nil {
					t.Fatal(err)
				}
				config := testenv.WriteFile(t, "maitre.yaml", "mode: "+mode+"\n"+string(text))
				j := job{Command: []string{testenv.Maitre(t), "serve", "--config", config}, Answers: true, Root: pythonRoot, Steps: []step{list("tools")}}
				for _, x := range exchanges {
					j.Steps = append(j.Steps, x.step)
				}
				replies := c.run(t, j).Replies
				if listed := encode(replies[0].Result); !strings.Contains(listed, "search_tools") || strings.Contains(listed, "py-add") {
					t.Errorf("the list is %s", listed)
				}
				for i, x := range exchanges {
					if got := replies[i+1]; !strings.Contains(firstText(t, got), x.want) || len(got.Progress) != x.Progress {
						t.Errorf("%s gave %s, want %q", x.step, encode(got), x.want)
					}
				}
			})
		}
	}
}
