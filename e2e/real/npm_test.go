package real

import (
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

func TestOfficialServersEqualDirect(t *testing.T) {
	t.Parallel()
	for _, c := range []client{goLegacy, goModern, typescript1, typescript2} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			b := newBaseline(t, c, true)
			for _, f := range []front{overStdio, httpShared, httpSession} {
				if f == httpSession && c.revision == modern {
					continue // that revision has no sessions, so each call would meet a new process
				}
				t.Run(f.name, func(t *testing.T) { b.compare(t, testenv.Maitre(t), f, newWorkspace(t), nil) })
			}
		})
	}
}

// The everything server shapes its list by what its client can answer. A server
// that is one client's own hears that client's capabilities; a shared one is told
// of sampling, elicitation and roots whoever calls.
func TestClientWithoutCapabilities(t *testing.T) {
	t.Parallel()
	b := newBaseline(t, goLegacy, false)
	for _, f := range []front{overStdio, httpShared, httpSession} {
		t.Run(f.name, func(t *testing.T) { b.compare(t, testenv.Maitre(t), f, newWorkspace(t), nil) })
	}
}

func TestEverythingServerOverHTTP(t *testing.T) {
	t.Parallel()
	for _, c := range []client{goLegacy, goModern} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			b := newBaseline(t, c, true)
			for mode, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
				t.Run(mode, func(t *testing.T) {
					preload := url.URL{Scheme: "file", Path: testenv.Peer("loopback.js")}
					cmd := exec.Command(testenv.Node(t), "--import", preload.String(), testenv.NPM(t, "server-everything"), mode)
					cmd.Env = testenv.Env(t)
					address := strings.TrimSuffix(testenv.Start(t, cmd).URL, "/mcp") + path
					// The config names no transport: maitre finds it out.
					b.compare(t, testenv.Maitre(t), overStdio, newWorkspace(t), object{"url": address})
				})
			}
		})
	}
}

// get-env is the one tool whose result should differ from the direct one.
func TestServerSeesOnlyItsOwnEnvironment(t *testing.T) {
	t.Parallel()
	every, mem := everything(t, goLegacy, false), memory(t)
	every.env = map[string]string{"OWN_SETTING": "${OUTER_SETTING}"}
	j := job{Steps: []step{call("every-get-env", object{})}, env: []string{"OUTER_SETTING=kept"}}
	got := through(t, testenv.Maitre(t), goLegacy, overStdio, []entry{every.entry(), mem.entry()}, j)
	env := convert[map[string]string](rawJSON(firstText(t, got.Replies[0])))
	if env["OWN_SETTING"] != "kept" || env["PATH"] == "" || env["HOME"] == "" {
		t.Errorf("OWN_SETTING=%q PATH=%q HOME=%q; want all three", env["OWN_SETTING"], env["PATH"], env["HOME"])
	}
	for _, name := range []string{"OUTER_SETTING", "MEMORY_FILE_PATH"} {
		if _, ok := env[name]; ok {
			t.Errorf("the server was given %s", name)
		}
	}
}

// A baseline is what one client gets from the three servers directly.
type baseline struct {
	client  client
	answers bool
	views   []view
}

func (b baseline) servers(t *testing.T, w workspace) []npmServer {
	return []npmServer{filesystem(t, w), memory(t), everything(t, b.client, b.answers)}
}

func newBaseline(t *testing.T, c client, answers bool) baseline {
	b := baseline{client: c, answers: answers}
	w := newWorkspace(t)
	failures := 0
	for _, s := range b.servers(t, w) {
		v := direct(t, c, s, w, answers)
		checkAllIsUsed(t, v)
		for i, r := range v.replies {
			if r.Error != "" || r.Result["isError"] == true {
				failures++
				t.Logf("fails directly: %s: %.200s", s.steps[i], encode(r))
			}
			if len(r.Progress) != s.steps[i].Progress {
				t.Errorf("directly, %s gave progress %v", s.steps[i], r.Progress)
			}
		}
		b.views = append(b.views, v)
	}
	// Two equal failures would prove little.
	if failures != 3 {
		t.Fatalf("%d steps fail with no maitre between, want only the 3 that are meant to", failures)
	}
	return b
}

// checkAllIsUsed fails if the steps leave out something that the server lists.
func checkAllIsUsed(t *testing.T, v view) {
	// get-env has a test of its own, and only one client can start a task.
	used := map[any]bool{"get-env": true, "simulate-research-query": true}
	for _, s := range v.steps {
		used[s.Params["name"]], used[s.Params["uri"]] = true, true
	}
	for kind, key := range map[string]string{"tools": "name", "prompts": "name", "resources": "uri"} {
		for _, item := range v.items[kind] {
			if !used[item[key]] {
				t.Errorf("no step uses %v", item[key])
			}
		}
	}
}

// compare puts the servers behind one maitre and holds all that the client sees
// against the baseline. remote, if set, replaces the everything server's entry.
func (b baseline) compare(t *testing.T, maitre string, f front, w workspace, remote object) {
	kinds := []string{"tools", "prompts", "resources", "resources/templates"}
	j := job{Answers: b.answers, Root: w.uri()}
	for _, kind := range kinds {
		j.Steps = append(j.Steps, list(kind))
	}
	// A modern client may declare other capabilities with each request, so its servers hear them all too.
	shared := f == httpShared || b.client.revision == modern
	servers := b.servers(t, w)
	var entries []entry
	var want []reply
	for i, s := range servers {
		entries = append(entries, s.entry())
		for k, request := range s.steps {
			// The server asks for roots once, outside any call, when there is no client to ask.
			if !shared || request.Params["name"] != "get-roots-list" {
				j.Steps, want = append(j.Steps, prefixed(s.name, request)), append(want, b.views[i].replies[k])
			}
		}
	}
	if remote != nil {
		entries[len(entries)-1].settings = remote
	}

	got := steady(through(t, maitre, b.client, f, entries, j), w)

	for i, kind := range kinds {
		listed := items(t, kind, got.Replies[i])
		if kind == "tools" {
			checkCitation(t, listed)
			if shared {
				listed = b.withoutExtras(t, listed)
			}
		}
		compareList(t, kind, listed, b.client, servers, b.views)
	}
	for i, direct := range want {
		compareReply(t, b.client, j.Steps[len(kinds)+i], got.Replies[len(kinds)+i], direct)
	}
	b.compareInstructions(t, got.Instructions, servers)
}

// withoutExtras drops the tools that the everything server adds for a client
// more capable than the baseline's, and checks that those for the three common
// capabilities are listed.
func (b baseline) withoutExtras(t *testing.T, tools []object) []object {
	extras := []string{"trigger-url-elicitation", "trigger-sampling-request-async", "trigger-elicitation-request-async"}
	for _, name := range []string{"trigger-sampling-request", "trigger-elicitation-request", "get-roots-list"} {
		if !slices.Contains(names(tools), "every-"+name) {
			t.Errorf("a shared server does not list %s", name)
		}
		if !b.answers {
			extras = append(extras, name)
		}
	}
	return slices.DeleteFunc(tools, func(tool object) bool {
		return slices.Contains(extras, strings.TrimPrefix(tool["name"].(string), "every-"))
	})
}

func checkCitation(t *testing.T, tools []object) {
	i := slices.Index(names(tools), "fs-read_file")
	if i < 0 || !strings.Contains(tools[i]["description"].(string), "Use fs-read_text_file instead") {
		t.Errorf("fs-read_file is missing, or does not cite fs-read_text_file by that name")
	}
}

func (b baseline) compareInstructions(t *testing.T, got string, servers []npmServer) {
	// The instructions also cite tools that this client may not have been offered.
	for i, s := range servers {
		if want := strings.TrimSpace(b.views[i].instructions); !strings.Contains(strings.ReplaceAll(got, "`"+s.name+"-", "`"), want) {
			t.Errorf("the instructions lack those of %s; got:\n%s", s.name, got)
		}
	}
}

// firstText returns the first text of a tool's result, a prompt or a resource.
func firstText(t *testing.T, r reply) string {
	t.Helper()
	type text struct{ Text string }
	result := convert[struct {
		IsError           bool
		Content, Contents []text
		Messages          []struct{ Content text }
	}](r.Result)
	texts := append(result.Content, result.Contents...)
	for _, m := range result.Messages {
		texts = append(texts, m.Content)
	}
	if result.IsError || len(texts) == 0 {
		t.Errorf("want a result with text, got %s", encode(r))
		return ""
	}
	return texts[0].Text
}
