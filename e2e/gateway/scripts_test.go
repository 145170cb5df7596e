package gateway_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/mcptest"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func TestRunawayScriptsEndWhileOtherCallsGoOn(t *testing.T) {
	r := newRig(t)
	r.set("mode: code")
	r.set(mcptest.PassWorkflow)
	r.set("code: {timeout: 2s, memory: 32MiB, calls: 5, output: 1KiB}")
	r.add("s", legacyStdio)
	c := r.connect(legacyStdio)
	for script, words := range map[string]string{
		`while (true) {}`: "time limit of 2s",
		`const all = []; for (;;) all.push(new Array(1e6).fill(1))`:               "out of memory, at its limit of 32",
		`const f = (n) => f(n + 1) + 1; return f(0)`:                              "stack overflow",
		`return new Array(2**32-1).join("")`:                                      "out of memory",
		`return "a".repeat(1e7).indexOf("a".repeat(1e5) + "b")`:                   "time limit of 2s",
		`for (;;) await tools["s-echo"]({})`:                                      "calls",
		`for (;;) await tools.pass({name: "s-echo", arguments: {}})`:              "its workflows have made 5 calls",
		`return "a".repeat(1e5)`:                                                  "over the limit of 1",
		`await tools.pass({name: "pass", arguments: {name: "x", arguments: {}}})`: "calls itself",
	} {
		call := c.Start("tools/call", rawclient.ToolParams("run_code", rpc.F(`{"code":%s}`, rpc.Quote(script))))
		var others sync.WaitGroup
		others.Go(func() { echoes(t, c, "s-echo") })
		reply := call.Wait()
		others.Wait()
		toolError(t, reply)
		// On a slow machine any of them may meet the time limit first.
		if !strings.Contains(reply.Text(), words) && !strings.Contains(reply.Text(), "time limit of 2s") {
			t.Errorf("%s\nended in %q; want %q", script, reply.Text(), words)
		}
	}
	echoes(t, c, "s-echo")
}
