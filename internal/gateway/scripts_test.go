package gateway_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func TestAScriptChainsCallsInParallel(t *testing.T) {
	eachInRealTime(t, []peer{legacyStdio, modernHTTP, newPeer(rpc.Nov2024, overStdio)}, func(t *testing.T, r *rig, front peer) {
		byRunCode.open(r)
		s := r.add("s", modernStdio).Define(`{"name":"list","inputSchema":{"type":"object"},"outputSchema":{"type":"array"}}`,
			fixture.Returns(`{"content":[],"structuredContent":[1,2]}`))
		held := addGate(s, "slow")
		c := r.connect(front)
		call := c.Start("tools/call", code(`const ids: number[] = (await tools["s-list"]({})).result; console.log("got", ids.length);
			return await Promise.all(ids.map(n => tools["s-slow"]({n})))`).WithMeta("progressToken", "1"))
		both := []*fixture.Request{held.Next(t), held.Next(t)} // neither has been answered
		for _, q := range both {
			q.Progress(1)
			q.ReplyText("done " + string(q.Arg("n")))
		}
		equal(t, "result", call.Wait().Text(), `{"result":["done 1","done 2"],"logs":["got 2"]}`)
		for i, report := range c.Received("notifications/progress") {
			equal(t, "progress grows", report.Params.Get("progress").Int(), i+1)
		}
		equal(t, "reports", len(c.Received("notifications/progress")), 2)
	})
}

func TestParallelConfirmationsAreEachAsked(t *testing.T) {
	eachInRealTime(t, []peer{legacyStdio, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		byRunCode.open(r)
		s := addGuarded(r, legacyStdio, fixture.Echo)
		options, questions := deciding(front.Revision, "accept")
		succeeds(t, r.connectAs(front, options).Request("tools/call",
			code(`await tools["s-echo"]({}); await Promise.all(["a", "b", "c"].map(path => tools["s-wipe"]({path})))`)))
		equal(t, "questions", len(questions()), 3)
		equal(t, "calls, none of them repeated", len(s.Received("tools/call")), 4)
	})
}

func TestAStaleRetryDoesNotRunAScriptAgain(t *testing.T) {
	r := newRig(t)
	byRunCode.open(r)
	s := addGuarded(r, legacyStdio, fixture.Echo)
	options, _ := deciding(modern, "accept")
	c := r.connectAs(modernHTTP, options)
	params := code(`await tools["s-echo"]({}); await tools["s-wipe"]({})`)
	retry := c.Retry(params, c.Start("tools/call", params).Wait())
	succeeds(t, c.Start("tools/call", retry).Wait())
	failsWith(t, c.Start("tools/call", retry).Wait(), -32602)
	equal(t, "calls", len(s.Received("tools/call")), 2)
}

func TestAScriptsClockStopsWhileAPersonIsAsked(t *testing.T) {
	eachInRealTime(t, []peer{legacyStdio, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		const limit = 4 * time.Second
		byRunCode.open(r)
		r.set("code: {timeout: " + limit.String() + "}")
		addGuarded(r, legacyStdio, fixture.Echo)
		options := person(front.Revision, "ann")
		options.Answer = func(string, rpc.JSON) rpc.JSON {
			time.Sleep(limit + time.Second)
			return `{"action":"accept"}`
		}
		succeeds(t, byRunCode.call(r.connectAs(front, options), "pass", `{"name":"s-wipe","arguments":{}}`))
	})
}

func TestOtherCallsAreAnsweredDuringAnEndlessLoop(t *testing.T) {
	r := newRig(t)
	byRunCode.open(r)
	r.set("code: {timeout: 10m}")
	s := r.add("s", legacyStdio)
	c := r.connect(legacyStdio)
	spinning := c.Start("tools/call", code(`await tools["s-echo"]({}); while (true) {}`))
	awaitMessage(t, &s.Transcript, "tools/call")
	echoes(t, c, "s-echo")
	equal(t, "another script", c.Request("tools/call", code("return 1 + 1")).Result.Get("structuredContent", "result"), "2")
	spinning.Cancel()
	r.logged(`"tool":"run_code"`, "cancelled")
}

func TestAWorkflowIsOneTool(t *testing.T) {
	t.Setenv("NAME", "expanded")
	r := makeRig(t)
	r.set(`workflows:
  greet:
    description: Greets someone.
    confirm: true
    parameters: {who: {type: string}, times: {type: integer, default: 2}, _tenant: {type: string, default: acme}}
    script: |
      const NAME = args.who
      if (NAME === "") throw new Error("nobody")
      return [await tools["s-echo"]({text: ` + "`${NAME}`" + `.repeat(args.times)}), args._tenant]
  broken: {description: Calls a tool that is not there., script: "await tools['s-ecoh']({})"}`)
	r.add("s", legacyStdio)
	options, questions := deciding(legacy, "accept")
	c := r.connectAs(legacyStdio, options)
	equal(t, "tools", toolNames(t, c), "s-echo greet broken")
	equal(t, "schema", findTool(t, c, "greet").Get("inputSchema"),
		`{"type":"object","properties":{"who":{"type":"string"},"times":{"type":"integer","default":2}},"required":["who"]}`)
	toolError(t, c.CallTool("greet", "{}"), "who", "Its input schema")
	toolError(t, c.CallTool("greet", `{"who":"al","_tenant":"evil"}`), "hide_params")
	equal(t, "result", succeeds(t, c.CallTool("greet", `{"who":"al"}`)).Get("structuredContent", "result"), `["{\"text\":\"alal\"}","acme"]`)
	equal(t, "questions", len(questions()), 1)
	toolError(t, c.CallTool("greet", `{"who":""}`), "nobody", "line 2")
	r.awaitLog(`workflows.broken.script: "s-ecoh" matches no offered name; did you mean "s-echo"?`, 1)
}

func TestAHiddenValueThatAScriptPassesOnStaysOutOfTheLog(t *testing.T) {
	r := newRig(t)
	r.set(`workflows: {job: {description: D, parameters: {_key: {}}, script: "return tools['s-read']({query: args._key})"}}`)
	s := r.add("s", legacyStdio).Define(readOnlyTool("read", "Reads."), fixture.Echo)
	succeeds(t, r.connect(legacyStdio).Request("tools/call", rawclient.ToolParams("job", "{}").WithMeta("maitre/params", `{"_key":"open-sesame"}`)))
	equal(t, "what the server got", lastCall(t, s).Params.Get("arguments"), `{"query":"open-sesame"}`)
	log, _ := r.logged(`"tool":"job"`)
	equal(t, "rows, and the value among them", fmt.Sprint(strings.Count(log, "\n"), strings.Contains(log, "sesame")), "2 false")
}
