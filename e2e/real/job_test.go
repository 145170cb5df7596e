package real

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"

	// patience only ends a hang.
	patience = 3 * time.Minute
)

type object = map[string]any

// A job is one session: where a client connects, and what it sends.
// The scripts in e2e/peers read it as JSON, and print a transcript.
type job struct {
	Command []string `json:"command"` // a server on stdio, or
	URL     string   `json:"url"`     // one on Streamable HTTP
	// Answers makes the client offer sampling ("You said: " and the prompt),
	// elicitation (the name Ada) and roots (Root).
	Answers bool   `json:"answers"`
	Root    string `json:"root"`
	Steps   []step `json:"steps"`

	env []string // added to the environment of Command
}

// A step is one request.
type step struct {
	Method   string `json:"method"`
	Params   object `json:"params"`
	Progress int    `json:"progress"` // how many progress notifications to wait for
	Task     bool   `json:"task"`     // call the tool as a task
}

// A transcript is what a client saw: one reply for each step.
type transcript struct {
	Revision     string  `json:"revision"` // empty if the SDK does not tell
	Instructions string  `json:"instructions"`
	Replies      []reply `json:"replies"`
}

type reply struct {
	Result   object    `json:"result,omitempty"`
	Error    string    `json:"error,omitempty"`
	Progress []float64 `json:"progress,omitempty"`
}

func list(kind string) step { return step{Method: kind + "/list", Params: object{}} }

func call(tool string, arguments object) step {
	return step{Method: "tools/call", Params: object{"name": tool, "arguments": arguments}}
}

func prompt(name string, arguments object) step {
	return step{Method: "prompts/get", Params: object{"name": name, "arguments": arguments}}
}

func read(uri string) step { return step{Method: "resources/read", Params: object{"uri": uri}} }

func (s step) withProgress(n int) step {
	s.Progress = n
	return s
}

func (s step) String() string { return s.Method + " " + encode(s.Params) }

// A client is an SDK, set to prefer one revision.
type client struct {
	name     string
	revision string
	tasks    bool // its script can call a tool as a task
	run      func(*testing.T, job) transcript
}

var (
	goLegacy     = client{name: "go-legacy", revision: legacy, run: goClient(legacy)}
	goModern     = client{name: "go-modern", revision: modern, run: goClient(modern)}
	typescript1  = client{name: "typescript-1", revision: legacy, tasks: true, run: script(testenv.Node, "typescript_client.js", "1")}
	typescript2  = client{name: "typescript-2", revision: modern, run: script(testenv.Node, "typescript_client.js", "2")}
	pythonLegacy = client{name: "python-legacy", revision: legacy, run: script(testenv.Python, "python_client.py", "legacy")}
	pythonModern = client{name: "python-modern", revision: modern, run: script(testenv.Python, "python_client.py", "auto")}
	langChain    = client{name: "langchain", revision: legacy, run: script(testenv.LangChain, "langchain_client.py")}
)

// script returns a client that is one of the scripts in e2e/peers.
func script(interpreter func(testing.TB) string, name string, args ...string) func(*testing.T, job) transcript {
	return func(t *testing.T, j job) transcript {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		cmd := exec.CommandContext(ctx, interpreter(t), append([]string{testenv.Peer(name)}, args...)...)
		cmd.Stdin = bytes.NewBufferString(encode(j))
		prepare(t, cmd, j)
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got transcript
		if err := json.Unmarshal(out, &got); err != nil || len(got.Replies) != len(j.Steps) {
			t.Fatalf("%s printed no whole transcript (%v):\n%s", name, err, out)
		}
		return got
	}
}

// prepare gives cmd a home and a folder of its own, and logs its stderr if the test fails.
func prepare(t *testing.T, cmd *exec.Cmd, j job) {
	stderr := new(testenv.Buffer)
	cmd.Env, cmd.Dir, cmd.Stderr = append(testenv.Env(t), j.env...), t.TempDir(), stderr
	cmd.WaitDelay = 10 * time.Second
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("stderr of %s:\n%s", cmd, stderr)
		}
	})
}

// A front is a way for a client to reach maitre.
type front struct {
	name      string
	http      bool
	instances string
}

var (
	overStdio   = front{name: "stdio", instances: "shared"}
	httpShared  = front{name: "http-shared", http: true, instances: "shared"}
	httpSession = front{name: "http-session", http: true, instances: "session"}
)

// through runs the job against a maitre that has these servers, in this order.
func through(t *testing.T, maitre string, c client, f front, servers []entry, j job) transcript {
	t.Helper()
	config := writeConfig(t, f.instances, servers)
	j.Command = []string{maitre, "serve", "--config", config}
	if f.http {
		cmd := exec.Command(maitre, "serve", "--config", config, "--http", "127.0.0.1:0")
		cmd.Env, cmd.Dir = testenv.Env(t), t.TempDir()
		j.Command, j.URL = nil, testenv.Start(t, cmd).URL
	}
	got := c.run(t, j)
	if got.Revision != "" && got.Revision != c.revision {
		t.Errorf("the client and maitre agreed on revision %s, want %s", got.Revision, c.revision)
	}
	return got
}

// An entry is a server in maitre.yaml.
type entry struct {
	name     string
	settings object
}

func writeConfig(t *testing.T, instances string, servers []entry) string {
	// A busy machine may take longer than the default to start them all.
	text := "list_wait: 2m\nservers:\n"
	for _, s := range servers {
		text += "  " + s.name + ":\n    instances: " + instances + "\n"
		for key, value := range s.settings {
			text += "    " + key + ": " + encode(value) + "\n"
		}
	}
	return testenv.WriteFile(t, "maitre.yaml", text)
}

// prefixed returns the step as it must be sent to maitre to reach that server.
func prefixed(server string, s step) step {
	s.Params = convert[object](s.Params)
	for _, named := range []any{s.Params, s.Params["ref"]} {
		if o, _ := named.(object); o["name"] != nil {
			o["name"] = server + "-" + o["name"].(string)
		}
	}
	return s
}

func encode(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// convert copies v into a T by way of JSON.
func convert[T any](v any) (out T) {
	if err := json.Unmarshal([]byte(encode(v)), &out); err != nil {
		panic(err)
	}
	return out
}
