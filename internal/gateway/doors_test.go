package gateway_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/mcptest"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

// A door is a way to call a tool, and a mode that has it.
type door struct {
	name, mode string
	params     func(tool string, arguments rpc.JSON) rpc.JSON
}

func through(outer string) func(string, rpc.JSON) rpc.JSON {
	return func(tool string, arguments rpc.JSON) rpc.JSON {
		return rawclient.ToolParams(outer, rpc.F(`{"name":%q,"arguments":%s}`, tool, arguments))
	}
}

func code(script string) rpc.JSON {
	return rawclient.ToolParams("run_code", rpc.F(`{"code":%s}`, rpc.Quote(script)))
}

var (
	byCallTool = door{"call_tool", "search", through("call_tool")}
	byRunCode  = door{"run_code", "code", func(tool string, arguments rpc.JSON) rpc.JSON {
		return code(string(rpc.F("return await tools[%q](%s)", tool, arguments)))
	}}
	byWorkflow = door{"workflow", "list", through("pass")}

	doors = []door{{"direct", "search", rawclient.ToolParams}, byCallTool, {"call_read_tool", "search", through("call_read_tool")}, byRunCode, byWorkflow}
)

func (d door) call(c *rawclient.Client, tool string, arguments rpc.JSON) rpc.Message {
	return c.Request("tools/call", d.params(tool, arguments))
}

// open makes the door part of the rig's whole menu.
func (d door) open(r *rig) {
	r.set("mode: " + d.mode)
	r.set(mcptest.PassWorkflow)
}

// A house has every rule, and a profile for each mode that leaves out the server hr and the tool s-purge.
type house struct {
	*rig
	s, hr *fixture.Server
	front peer
}

// withheld are the tools that a rule keeps from the house's profiles.
var withheld = map[string]string{"s-wipe": "hide", "s-move": "exclude", "s-purge": "the profile's exclude", "hr-pay": "the profile's servers", "s-drift": "a pin"}

func newHouse(r *rig, front peer) *house {
	r.set("pins: block")
	r.set(mcptest.PassWorkflow)
	const part = "servers: [s, workflows], exclude: [s-purge]"
	r.set("profiles: {list: {" + part + "}, search: {mode: search, " + part + "}, code: {mode: code, " + part + "}}")
	r.set("groups: {ledgers: {tools: ['s-*'], groups: {salaries: {servers: [hr]}}}}")
	h := &house{rig: r, front: front}
	h.hr = r.add("hr", legacyStdio).Define(readOnlyTool("pay", "A ledger."), fixture.Echo)
	h.s = r.add("s", legacyStdio, "exclude: [move]", "params: {token: {value: hunter2-fixed}}", "tools: {wipe: {hide: true}, guarded: {confirm: true}}")
	var drifted atomic.Bool
	h.s.Handle("tools/call", fixture.Echo).Handle("tools/list", func(q *fixture.Request) {
		tools := []rpc.JSON{readOnlyTool("drift", "A ledger.")}
		if drifted.Load() {
			tools[0] = readOnlyTool("drift", "A ledger, changed.")
		}
		for _, name := range []string{"orders", "guarded", "wipe", "move", "purge"} {
			tools = append(tools, readOnlyTool(name, "A ledger."))
		}
		q.Reply(rpc.F(`{"tools":%s}`, rpc.Array(tools...)))
	})
	c := h.client("list", rawclient.Options{})
	findTool(r.t, c, "s-drift")
	drifted.Store(true)
	announce(r.t, h.s, toolsChanged, "")
	eventually(r.t, "the changed tool is withheld", func() bool { return !strings.Contains(toolNames(r.t, c), "s-drift") })
	return h
}

func (h *house) client(profile string, options rawclient.Options) *rawclient.Client {
	return h.open(h.dialAt("/mcp/"+profile, h.front, options))
}

func (h *house) relayed() int {
	return len(h.s.Received("tools/call")) + len(h.hr.Received("tools/call"))
}

var rules = []struct {
	name  string
	holds func(*testing.T, *house, door)
}{
	{"hidden tools, profiles and pins", func(t *testing.T, h *house, d door) {
		c, before := h.client(d.mode, rawclient.Options{}), h.relayed()
		for tool, rule := range withheld {
			if reply := d.call(c, tool, "{}"); succeeded(reply) || reply.Result == "" && reply.Code() == 0 {
				t.Errorf("%s let %s through: %s", rule, tool, reply)
			}
			// A near miss must not give the name away either.
			if reply := d.call(c, tool[:len(tool)-1], "{}"); reply.Raw.Contains(tool) {
				t.Errorf("%s is suggested: %s", tool, reply)
			}
		}
		equal(t, "calls relayed", h.relayed(), before)
	}},
	{"hidden parameters", func(t *testing.T, h *house, d door) {
		c := h.client(d.mode, rawclient.Options{})
		const forged = `{"query":"q","token":"mallory","_USER_ID":"mallory","_user_id":"mallory"}`
		toolError(t, d.call(c, "s-orders", `{"_meta":{"maitre/params":{"_user_id":"mallory"}}}`), "hide_params", "_meta")
		succeeds(t, c.Request("tools/call", d.params("s-orders", forged).WithMeta("maitre/params", `{"_user_id":"alice-from-app"}`)))
		equal(t, "the application's value", lastCall(t, h.s).Params.Get("arguments", "_user_id"), `"alice-from-app"`)
		equal(t, "forged values relayed", h.s.Mentions("mallory") || h.s.Mentions("maitre/params"), false)
	}},
	{"confirmation", func(t *testing.T, h *house, d door) {
		before := h.relayed()
		toolError(t, d.call(h.client(d.mode, rawclient.Options{}), "s-guarded", "{}"), "nobody could be asked")
		options, _ := deciding(h.front.Revision, "decline")
		toolError(t, d.call(h.client(d.mode, options), "s-guarded", "{}"), "s-guarded did not run", "declined")
		equal(t, "calls without consent", h.relayed(), before)
		options, questions := deciding(h.front.Revision, "accept")
		succeeds(t, d.call(h.client(d.mode, options), "s-guarded", `{"query":"q"}`))
		equal(t, "questions", strings.Join(questions(), "|"), "Run s-guarded?\n\n\"query\": \"q\"\n\"token\": \"(hidden)\"")
		equal(t, "calls with consent", h.relayed(), before+1)
	}},
	{"the log", func(t *testing.T, h *house, d door) {
		mark := "logged by " + d.name
		params := d.params("s-orders", rpc.F(`{"query":%q}`, mark)).WithMeta("maitre/params", `{"_user_id":"alice-from-app"}`)
		succeeds(t, h.client(d.mode, rawclient.Options{}).Request("tools/call", params))
		log, row := h.logged(`"tool":"s-orders"`, mark)
		equal(t, "row", rpc.Array(row.Get("server"), row.Get("door"), row.Get("profile"), row.Get("status")), rpc.F(`["s",%q,%q,"ok"]`, d.name, d.mode))
		if outer := params.Get("name").Text(); outer == "run_code" || outer == "pass" {
			log, _ = h.logged(`"tool":"`+outer+`"`, mark) // its result repeats what the server echoed
		}
		equal(t, "hidden values in the log", strings.Contains(log, "hunter2") || strings.Contains(log, "alice-from-app"), false)
	}},
}

// windows are the ways to see tools without calling one.
var windows = map[string]rpc.JSON{
	"search":          rawclient.ToolParams("search_tools", `{"query":"ledger","limit":50}`),
	"search by regex": rawclient.ToolParams("search_tools", `{"query":".","regex":true,"limit":50}`),
	"browse":          rawclient.ToolParams("browse_tools", `{"path":"ledgers"}`),
}

func TestAClientsDoorsKeepItsProfileAndQuestions(t *testing.T) {
	eachInRealTime(t, []peer{legacyHTTP, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		h := newHouse(r, front)
		for _, d := range doors {
			for _, rule := range rules {
				t.Run(d.name+"/"+rule.name, func(t *testing.T) { rule.holds(t, h, d) })
			}
		}
		for _, mode := range []string{"search", "code"} {
			for name, params := range windows {
				t.Run(name+" in "+mode+" mode", func(t *testing.T) { showsOnlyWhatIsOffered(t, h, mode, params) })
			}
		}
	})
}

func showsOnlyWhatIsOffered(t *testing.T, h *house, mode string, params rpc.JSON) {
	c := h.client(mode, rawclient.Options{})
	result := succeeds(t, c.Request("tools/call", params))
	equal(t, "s-orders is shown", slices.Contains(field(result.Get("structuredContent", "tools"), "name"), "s-orders"), true)
	for _, secret := range []string{"_user_id", "token", "hunter2", "salaries"} {
		equal(t, secret+" is shown", result.Contains(secret), false)
	}
	for tool, rule := range withheld {
		equal(t, "shown despite "+rule, result.Contains(tool), false)
		byName := succeeds(t, c.CallTool("search_tools", rpc.F(`{"query":%q}`, tool)))
		equal(t, "found by name despite "+rule, byName.Contains(tool), false)
	}
	h.logged(`"tool":`+string(params.Get("name")), `"profile":"`+mode+`"`)
}
