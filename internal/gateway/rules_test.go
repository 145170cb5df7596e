package gateway_test

import (
	"net/http"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/mcptest"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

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
			status, reply := r.fetch(http.MethodPost, console.Origin+route, bearer(console.Token), body)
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
			r.set(mcptest.RuleSettings)
			s := r.attach("s", ruledServer(revision), overStdio, ruleKeys)
			call := open(r)
			mcptest.CheckRules(t, s, r.config, call)
			mustHold(t, "a call past the rate limit", call("s-scarce", `{}`), "rate limit")
		})
	}
}
