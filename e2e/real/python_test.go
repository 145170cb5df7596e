package real

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

const pythonRoot = "file:///home/ann/project"

type exchange struct {
	step
	want string
}

// pythonExchanges uses all that python_server.py offers.
func pythonExchanges(server string) []exchange {
	return []exchange{
		{call("add", object{"a": 2, "b": 3}), "5"},
		{call("count", object{"to": 3}).withProgress(3), "counted to 3"},
		{call("ask_model", object{"text": "héllo " + server}), "You said: héllo " + server},
		{call("greet", object{}), "Hello, Ada"},
		{call("first_root", object{}), pythonRoot},
		{prompt("review", object{"topic": "tea"}), "Review tea."},
		{read("python://" + server + "/notes/plan"), "plan on " + server},
	}
}

// pythonServers covers both versions of the SDK, both eras and the three transports.
func pythonServers(t *testing.T) []entry {
	main := testenv.Peer("python_server.py")
	version1, version2 := testenv.LangChain(t), testenv.Python(t)
	listen := func(python, name, transport string) string {
		cmd := exec.Command(python, main, name, transport)
		cmd.Env = testenv.Env(t)
		return testenv.Start(t, cmd).URL
	}
	http2 := listen(version2, "http2", "http")
	return []entry{
		{"stdio1", object{"command": version1, "args": []string{main, "stdio1", "stdio"}}},
		{"stdio2", object{"command": version2, "args": []string{main, "stdio2", "stdio"}}},
		{"pinned2", object{"command": version2, "args": []string{main, "pinned2", "stdio"}, "protocol": "legacy"}},
		{"http1", object{"url": listen(version1, "http1", "http")}},
		{"http2", object{"url": http2}},
		{"sse1", object{"url": strings.TrimSuffix(listen(version1, "sse1", "sse"), "/mcp") + "/sse"}},
	}
}

func TestPythonPeers(t *testing.T) {
	t.Parallel()
	servers := pythonServers(t)
	for _, c := range []client{pythonLegacy, pythonModern, langChain} {
		for _, f := range []front{overStdio, httpShared} {
			t.Run(c.name+"/"+f.name, func(t *testing.T) {
				t.Parallel()
				checkPythonServers(t, c, f, servers)
			})
		}
	}
}

func checkPythonServers(t *testing.T, c client, f front, servers []entry) {
	j := job{Answers: true, Root: pythonRoot, Steps: []step{list("tools")}}
	var wantTexts, wantTools []string
	for _, s := range servers {
		for _, e := range pythonExchanges(s.name) {
			request := prefixed(s.name, e.step)
			j.Steps, wantTexts = append(j.Steps, request), append(wantTexts, e.want)
			if request.Method == "tools/call" {
				wantTools = append(wantTools, request.Params["name"].(string))
			}
		}
	}

	got := through(t, testenv.Maitre(t), c, f, servers, j)

	if tools := names(items(t, "tools", got.Replies[0])); !slices.Equal(tools, wantTools) {
		t.Errorf("tools\n got %v\nwant %v", tools, wantTools)
	}
	for i, want := range wantTexts {
		s, r := j.Steps[i+1], got.Replies[i+1]
		if text := firstText(t, r); text != want {
			t.Errorf("%s = %q, want %q", s, text, want)
		}
		if s.Progress > 0 && !slices.Equal(r.Progress, []float64{1, 2, 3}) {
			t.Errorf("%s: progress %v, want 1, 2, 3", s, r.Progress)
		}
	}
}

// A legacy server may send roots/list with no params. The Go SDK cannot read an
// input request that has none, so maitre must add them when it passes one on.
func TestModernClientIsAskedForRoots(t *testing.T) {
	t.Parallel()
	server := entry{"old", object{"command": testenv.LangChain(t), "args": []string{testenv.Peer("python_server.py"), "old", "stdio"}}}
	j := job{Answers: true, Root: pythonRoot, Steps: []step{call("old-first_root", object{})}}
	got := through(t, testenv.Maitre(t), goModern, overStdio, []entry{server}, j)
	if text := firstText(t, got.Replies[0]); text != pythonRoot {
		t.Errorf("first_root = %q, want %q", text, pythonRoot)
	}
}
