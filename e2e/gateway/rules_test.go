package gateway_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fakemodel"
	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
	"github.com/maitre-mcp/maitre/internal/mcp/redact"
)

const serversToken = "ghp_0123456789abcdefghijABCDEFGHIJ012345"

// ruleCases has, for each rule, a call and what must come of it through every door.
var ruleCases = []struct {
	rule, tool string
	arguments  rpc.JSON
	sent       string // the end of what the server gets; empty if it must get nothing
	has, lacks string // in what the caller gets
}{
	{"hide", "wipe", `{}`, "", "", ""},
	{"exclude", "move", `{}`, "", "", ""},
	{"value", "fixed", `{"user":"mallory","USER":"mallory"}`, `{"user":"ann"}`, "", ""},
	{"hide_params", "plain", `{"_dry_run":true}`, "", "_dry_run: {hide: false}", ""},
	{"schema", "narrow", `{"path":"private/a"}`, "", "^docs/", ""},
	{"schema, obeyed", "narrow", `{"path":"docs/a"}`, `{"path":"docs/a"}`, "", ""},
	{"a schema that cannot be checked", "odd", `{"path":"docs/a"}`, "", "cannot be checked", ""},
	{"within, by dots", "confined", `{"path":"docs/../private"}`, "", "give a path within", ""},
	{"within, by a prefix", "confined", `{"path":"docs-old/b"}`, "", "give a path within", ""},
	{"within, by a link", "confined", `{"path":"docs/out/a"}`, "", "give a path within", ""},
	{"within, obeyed", "confined", `{"path":"docs/a"}`, `docs/a"}`, "", ""},
	{"drop", "dropping", `{}`, `{}`, "Ada", "078-05"},
	{"keep", "keeping", `{}`, `{}`, "Ada", "078-05"},
	{"a rule that lost its target", "renamed", `{"user":"mallory"}`, "", "", "Ada"},
	{"confirm", "guarded", `{}`, "", "", ""},
	{"the server's credential", "plain", `{}`, `{}`, redact.Marker, serversToken},
	{"the marker", "plain", rpc.F(`{"path":%q}`, redact.Marker), "", "in place of a credential", ""},
	{"a rate limit, within it", "scarce", `{}`, `{}`, "Ada", ""},
}

const ruleKeys = `env: {API_TOKEN: ` + serversToken + `}, exclude: [move], tools: {wipe: {hide: true}, guarded: {confirm: true}, ` +
	`fixed: {params: {user: {value: ann}}}, renamed: {params: {user_id: {value: ann}}}, ` +
	`narrow: {params: {path: {schema: {pattern: "^docs/"}}}}, odd: {params: {path: {schema: {pattern: "^(?!private)"}}}}, ` +
	`confined: {params: {path: {within: [docs]}}}, dropping: {result: {drop: [ssn]}}, keeping: {result: {keep: [name]}}}`

// ruledServer returns a list of people as FastMCP does, at once or as a task.
func ruledServer(revision string) *fixture.Server {
	const people = `[{"name":"Ada","ssn":"078-05-1120","note":"` + serversToken + `"}]`
	result := rpc.F(`{"content":[{"type":"text","text":%s}],"structuredContent":{"result":%s}}`, rpc.Quote(people), people)
	s := fixture.New(revision)
	s.Capabilities = s.Capabilities.With("tasks", `{"requests":{"tools":{"call":{}}}}`)
	if revision == modern {
		s.Capabilities = rpc.F(`{"tools":{},"extensions":{%q:{}}}`, tasksExtension)
	}
	for _, name := range strings.Fields("wipe move fixed plain narrow odd confined dropping keeping renamed guarded scarce") {
		s.Define(rpc.F(`{"name":%q,"annotations":{"readOnlyHint":true},"inputSchema":{"type":"object",`+
			`"properties":{"path":{"type":"string"},"user":{"type":"string"},"_dry_run":{"type":"boolean"}}}}`, name), func(q *fixture.Request) {
			switch {
			case q.Params.Get("task") != "":
				q.Reply(rpc.F(`{"task":%s}`, task("working", "ttl")))
			case q.Capabilities().Get("extensions", tasksExtension) != "":
				q.Reply(task("working", "ttlMs").With("resultType", `"task"`))
			default:
				q.Reply(result)
			}
		})
	}
	return s.Handle("tasks/result", forTask(result)).Handle("tasks/get", forTask(task("completed", "ttlMs").With("result", result)))
}

// A caller makes one call, and returns all that it gets back.
type caller func(tool string, arguments rpc.JSON) string

func clientDoor(d door) func(*rig) caller {
	return func(r *rig) caller {
		d.open(r)
		c := r.connectAs(legacyHTTP, rawclient.Options{})
		return func(tool string, arguments rpc.JSON) string { return string(d.call(c, tool, arguments).Raw) }
	}
}

func consoleDoor(route string, extra rpc.JSON) func(*rig) caller {
	return func(r *rig) caller {
		console := r.approver()
		return func(tool string, arguments rpc.JSON) string {
			body := extra.With("method", `"tools/call"`).With("params", rawclient.ToolParams(tool, arguments))
			status, reply := fetch(r.t, http.MethodPost, console.origin+route, http.Header{"Authorization": {"Bearer " + console.token}}, body)
			equal(r.t, "status of "+reply.Brief(), status, http.StatusOK)
			return string(reply)
		}
	}
}

var everyDoor = map[string]func(*rig) caller{
	"direct": clientDoor(doors[0]), "call_tool": clientDoor(byCallTool), "call_read_tool": clientDoor(doors[2]),
	"run_code": clientDoor(byRunCode), "workflow": clientDoor(byWorkflow),
	"console": consoleDoor("/api/try", `{}`),
	"widget":  consoleDoor("/api/widgets/request", `{"frame":{"server":"s","dialect":"mcp-apps"}}`),
	"chat": func(r *rig) caller {
		var next atomic.Value
		r.withModel(func(request fakemodel.Request) fakemodel.Answer {
			return callsThenEchoes(next.Load().(fakemodel.Call))(request)
		})
		return func(tool string, arguments rpc.JSON) string {
			next.Store(toolCall(tool, string(arguments)))
			return r.chat("Go", "--yes").answer()
		}
	},
	"command": func(r *rig) caller {
		return func(tool string, arguments rpc.JSON) string {
			out, _ := r.command("call", tool, string(arguments), "--json").CombinedOutput() // it fails where the call does
			return string(out)
		}
	},
	"legacy task": func(r *rig) caller {
		c := r.connectAs(legacyHTTP, rawclient.Options{})
		return func(tool string, arguments rpc.JSON) string {
			reply := c.Request("tools/call", rawclient.ToolParams(tool, arguments).With("task", "{}"))
			if succeeded(reply) {
				reply = c.Request("tasks/result", rpc.F(`{"taskId":%s}`, reply.Result.Get("task", "taskId")))
			}
			return string(reply.Raw)
		}
	},
	"modern task": func(r *rig) caller {
		c := r.connectAs(modernHTTP, rawclient.Options{Capabilities: `{"extensions":{"` + tasksExtension + `":{}}}`})
		return func(tool string, arguments rpc.JSON) string {
			reply := c.CallTool(tool, arguments)
			if succeeded(reply) {
				reply = c.Request("tasks/get", rpc.F(`{"taskId":%s}`, reply.Result.Get("taskId")))
			}
			return string(reply.Raw)
		}
	},
}

func TestEveryRuleHoldsThroughEveryDoor(t *testing.T) {
	t.Parallel()
	for name, open := range everyDoor {
		t.Run(name, func(t *testing.T) {
			r, revision := newRig(t), legacy
			if name == "modern task" {
				revision = modern
			}
			r.set("rate_limits: {scarce: {calls: 1, per: 1h, tools: [scarce]}}")
			r.set("approvals: {timeout: 1ms}")
			s := r.attach("s", ruledServer(revision), overStdio, ruleKeys)
			call := open(r)
			r.command() // writes the config, beside which the folders go
			docs := filepath.Join(filepath.Dir(r.config), "docs")
			check(t, os.Mkdir(docs, 0o700))
			check(t, os.Symlink(filepath.Dir(testenv.WriteFile(t, "a", "private")), filepath.Join(docs, "out")))
			for _, c := range ruleCases {
				before := len(s.Received("tools/call"))
				got := call("s-"+c.tool, c.arguments)
				var sent string
				if len(s.Received("tools/call")) > before {
					sent = string(lastCall(t, s).Params.Get("arguments"))
				}
				if !strings.HasSuffix(sent, c.sent) || c.sent == "" && sent != "" || !strings.Contains(got, c.has) || c.lacks != "" && strings.Contains(got, c.lacks) {
					t.Errorf("%s: the server got %q, and the caller %s", c.rule, sent, got)
				}
			}
			if name != "chat" && name != "command" { // each of those runs has a limit of its own
				mustHold(t, "a call past the rate limit", call("s-scarce", `{}`), "rate limit")
			}
		})
	}
}
