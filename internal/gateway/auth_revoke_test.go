package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/mcptest"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

const keysAndAdmins = "auth: {keys: true, admins: [\"key:ann\", \"key:root\"]}"

func TestRevokingAKeyWithdrawsItsCallsFromApproval(t *testing.T) {
	each(t, []peer{legacyHTTP, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		r.set(keysAndAdmins)
		s := addGuarded(r, legacyHTTP, fixture.Echo)
		root := r.keyWith("root", "{}")
		console := mcptest.Approver{T: t, Client: r.network.Client(), Origin: r.withConsole(), Token: root}
		start := func(name string, waiting int) (*rawclient.Call, rpc.JSON) {
			call := startWipe(r.connectAs(front, rawclient.Options{Header: bearer(r.newKey(name))}), name)
			return call, console.Waiting(waiting)[waiting-1]
		}
		kept, keptRow := start("cy", 1)
		left, leftRow := start("bob", 2)
		r.revoke("bob")
		mustHold(t, "the reply", fmt.Sprint(left.Wait()), "revoked")
		console.AwaitState(leftRow, "withdrawn")

		raced, racedRow := start("di", 2)
		r.revoke("di")
		console.Decide(racedRow, approve)
		mustHold(t, "the reply after an approval", fmt.Sprint(raced.Wait()), "revoked")
		equal(t, "calls", len(s.Received("tools/call")), 0)

		console.Decide(keptRow, approve)
		succeeds(t, kept.Wait())
	})
}

func TestRevokingAKeyEndsASessionsCalls(t *testing.T) {
	each(t, []peer{legacyHTTP, legacySSE}, func(t *testing.T, r *rig, front peer) {
		r.set(keysOnly)
		s := r.add("s", legacyStdio)
		held := addGate(s, "slow")
		r.connectAs(front, signedIn(front, "ann", r.newKey("ann"))).Start("tools/call", rawclient.ToolParams("s-slow", "{}"))
		held.Next(t)
		r.revoke("ann")
		eventually(t, "the call is cancelled", func() bool { return len(s.Received("notifications/cancelled")) > 0 })
	})
}

func TestRevokingAKeyEndsACallThatWaitsForAnAnswer(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set(keysOnly)
		s := r.add("s", legacyStdio).Tool("ask", func(q *fixture.Request) {
			q.Ask(elicitation, elicitationParams)
			fixture.Hang(q) // the question fails too, and a call that then ends at once needs no cancellation
		})
		c := r.connectAs(modernHTTP, signedIn(modernHTTP, "ann", r.newKey("ann")))
		equal(t, "the reply", c.Start("tools/call", rawclient.ToolParams("s-ask", "{}")).Wait().Result.Get("resultType").Text(), "input_required")
		r.revoke("ann")
		eventually(t, "the call is cancelled", func() bool { return len(s.Received("notifications/cancelled")) > 0 })
	})
}

func TestRevokingAKeyStopsAScriptsCalls(t *testing.T) {
	r := newRig(t)
	r.set(keysOnly + "\nmode: code")
	held, key := addGate(r.add("s", legacyStdio), "slow"), r.newKey("ann")
	call := r.connectAs(modernHTTP, rawclient.Options{Header: bearer(key)}).Start("tools/call",
		rawclient.ToolParams("run_code", `{"code":"await tools['s-slow']({}); return tools['s-echo']({})"}`))
	first := held.Next(t)
	r.revoke("ann")
	eventually(t, "the key is refused", func() bool { return r.statusWith("/mcp", key) == http.StatusUnauthorized })
	fixture.Echo(first)
	toolError(t, call.Wait(), "s-echo did not run", "revoked")
}

func TestAConsolesChatAndQuestionEndWithTheirSignIn(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*rig, *testenv.Visitor){
		"signing out": func(r *rig, v *testenv.Visitor) { v.API(r.t, "session/end", "{}") },
		"revoking":    func(r *rig, _ *testenv.Visitor) { r.revoke("ann") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.set(keysAndAdmins)
			s := r.add("s", legacyStdio, "tools: {slow: {annotations: {readOnlyHint: true}}, echo: {confirm: true}}")
			held, m := addGate(s, "slow"), r.withModel(callsThenEchoes(toolCall("s-slow", `{}`)))
			key := r.keyWith("ann", "{}")
			v := testenv.NewVisitor(r.withConsole())
			v.Transport = r.network.Transport
			post := func(route, body string) rpc.JSON {
				status, answer := v.API(t, route, body)
				equal(t, "status of "+answer, status, http.StatusOK)
				return rpc.JSON(strings.TrimSpace(answer))
			}
			post("session/key", fmt.Sprintf(`{"key":%q}`, key))
			post("chats/"+post("chats", "{}").Get("id").Text()+"/messages", `{"text":"Go"}`)
			held.Next(t)
			mustHold(t, "the question", string(post("try", `{"method":"tools/call","params":{"name":"s-echo"}}`)), "Run s-echo?")

			end(r, v)
			eventually(t, "the chat's call is cancelled", func() bool { return len(s.Received("notifications/cancelled")) > 0 })
			r.logged("s-echo did not run", `"refused":true`)
			equal(t, "requests to the model", len(m.Requests()), 1)
		})
	}
}

func TestAuthComesWithAReloadButDoesNotGoWithOne(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("# auth")
		r.add("s", legacyStdio)
		stream := listen(t, r.connect(modernHTTP), `{"toolsListChanged":true}`)
		r.edit("# auth", keysOnly)
		succeeds(t, stream.Wait())
		echoes(t, r.connectAs(legacyHTTP, signedIn(legacyHTTP, "ann", r.newKey("ann"))), "s-echo")
		r.edit(keysOnly, "")
		r.awaitLog("would let everybody in", 1)
		equal(t, "status", r.statusWith("/mcp", ""), http.StatusUnauthorized)
	})
}
