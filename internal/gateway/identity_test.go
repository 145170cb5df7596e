package gateway_test

import (
	"net/http"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/internal/store"
)

// user connects with a new key whose sub is name.
func (r *rig) user(p peer, name string, claims ...string) *rawclient.Client {
	r.t.Helper()
	return r.connectAs(p, signedIn(p, name, r.newKey(name, claims...)))
}

func TestIdentityFillsParametersAndHeadersThroughEveryDoor(t *testing.T) {
	eachInRealTime(t, []peer{legacyHTTP, legacySSE, modernHTTP}, func(t *testing.T, r *rig, p peer) {
		r.set(keysOnly + "\nmode: code\npinned: [s-who]\nprofiles: {search: {mode: search}}")
		s := r.add("s", p, fromSub, "headers: {X-Team: {from: claim.team}, X-Fixed: yes}").Define(whoTool, fixture.Echo)
		ann := r.user(p, "ann", `"team":["red","blue"]`)
		second := r.keyWith("second", `{"sub":"ann","team":"é\r\nX-Evil: 1"}`)
		searching := r.dialAt("/mcp/search", modernHTTP, rawclient.Options{Header: bearer(second)})
		for _, c := range []struct {
			client     *rawclient.Client
			tool, team string
			arguments  rpc.JSON
		}{
			{ann, "s-who", "red,blue", `{"user":"bob"}`},
			{searching, "call_tool", "=?base64?w6kNClgtRXZpbDogMQ==?=", `{"name":"s-who","arguments":{"user":"bob"}}`},
			{ann, "run_code", "red,blue", `{"code":"return tools['s-who']({user: 'bob'})"}`},
		} {
			succeeds(t, c.client.CallTool(c.tool, c.arguments))
			got := lastCall(t, s)
			equal(t, "arguments", got.Params.Get("arguments"), `{"user":"ann"}`)
			equal(t, "headers", got.Header.Get("X-Team")+" "+got.Header.Get("X-Fixed")+got.Header.Get("Authorization"), c.team+" yes")
		}
		toolError(t, r.user(p, "bob").CallTool("s-who", "{}"), "X-Team", "claim.team")
		equal(t, "calls relayed", len(s.Received("tools/call")), 3)
	})
}

func TestIdentityLeavesClientParamsOutUnlessTrusted(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.keepLog()
		r.set("auth: {trust_client_params: false}")
		s := r.add("s", legacyStdio, "params: {m: {from: meta.m}, h: {from: header.X-H}, c: {from: claim.absent}}")
		params := map[string]string{"m": "meta", "h": "header", "_p": "params", "c": ""}
		for name := range params {
			s.Define(rpc.F(`{"name":%q,"inputSchema":{"type":"object","properties":{%[1]q:{}},"required":[%[1]q]}}`, name), fixture.Echo)
		}
		options := signedIn(legacyHTTP, "ann", r.newKey("ann"))
		options.Header.Set("X-H", "header")
		c := r.connectAs(legacyHTTP, options)
		call := func(name string) rpc.Message {
			return c.Request("tools/call", rawclient.ToolParams("s-"+name, "{}").WithMeta("m", `"meta"`).WithMeta("maitre/params", `{"_p":"params","c":"x"}`))
		}
		delete(params, "c")
		for name := range params {
			toolError(t, call(name), "trust_client_params")
		}
		r.edit("params: false", "params: true")
		r.awaitLog("reloaded", 1)
		for name, value := range params {
			equal(t, name, rpc.JSON(call(name).Text()).Get(name).Text(), value)
		}
		toolError(t, call("c"), "claim.absent")
		r.awaitRefusals(4, "ann")
	})
}

func TestIdentityChoosesTheProfile(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.keepLog()
		r.set(keysOnly + `
profiles:
  hr: {servers: [hr], allow: {claim.groups: [hr, board], claim.site: [oslo]}}
  wiki: {servers: [wiki], allow: [ann, bob]}`)
		hr, wiki := r.add("hr", legacyStdio), fixture.New(modern)
		wiki.CacheScope, wiki.TTL = "public", 60000
		r.attach("wiki", wiki, overHTTP).SetList("resources/list", `{"uri":"wiki://a","name":"a"}`).
			Handle("resources/read", fixture.Returns(`{"contents":[],"cacheScope":"public","ttlMs":1000}`))
		ann, bob := r.user(modernHTTP, "ann", `"groups":["x","board"]`, `"site":"oslo"`), r.user(modernHTTP, "bob", `"groups":"hr"`)
		equal(t, "ann's tools", toolNames(t, ann), "hr-echo")
		equal(t, "bob's tools", toolNames(t, bob), "wiki-echo")
		failsWith(t, bob.CallTool("hr-echo", "{}"), -32602)
		for method, params := range map[string]rpc.JSON{"tools/list": "{}", "resources/list": "{}", "resources/read": `{"uri":"wiki://a"}`} {
			equal(t, method, succeeds(t, bob.Request(method, params)).Get("cacheScope"), `"private"`)
		}

		status, _ := r.fetch(http.MethodPost, r.url("/mcp/hr"), bob.Header, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"hr-echo"}}`)
		equal(t, "bob at hr", status, http.StatusForbidden)
		refusal := r.awaitRefusals(1, "")[0]
		equal(t, "the refusal", refusal.Get("user")+refusal.Get("tool")+refusal.Get("profile"), `"bob""hr-echo""hr"`)
		cyd := r.newKey("cyd", `"groups":"hr-interns"`, `"site":"oslo"`)
		for path, want := range map[string]int{"/mcp": 403, "/mcp/": 403, "/mcp/hr": 403, "/sse": 403, "/sse/wiki": 403, "/mcp/none": 404} {
			equal(t, "cyd at "+path, r.statusWith(path, cyd), want)
		}
		equal(t, "calls relayed", len(hr.Received("tools/call")), 0)

		stream := listen(t, bob, `{"toolsListChanged":true}`)
		r.edit("[ann, bob]", "[ann]")
		succeeds(t, stream.Wait())
		call := startCall(bob, "wiki-echo")
		call.Wait()
		equal(t, "bob, taken off the list", call.Status(), http.StatusForbidden)
	})
}

func TestIdentityRateLimits(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.keepLog()
		r.set(keysOnly + `
pinned: ["*"]
mode: search
rate_limits:
  each: {calls: 4, per: 24h}
  dear: {calls: 2, per: 24h, by: tool, tools: [dear]}
  guests: {calls: 1, per: 24h, users: {claim.kind: [guest]}}`)
		s := r.add("s", legacyStdio).Tool("dear", fixture.Echo)
		ann, bob, guest := r.user(modernHTTP, "ann"), r.user(legacyHTTP, "bob"), r.user(modernHTTP, "cyd", `"kind":"guest"`)
		echoes(t, ann, "s-dear")
		echoes(t, bob, "s-dear")
		toolError(t, ann.CallTool("call_tool", `{"name":"s-dear"}`), `"dear"`, "try again in")
		for range 3 { // the refusal cost her nothing
			echoes(t, ann, "s-echo")
		}
		toolError(t, ann.CallTool("s-echo", "{}"), `"each"`)
		echoes(t, bob, "s-echo")
		echoes(t, guest, "s-echo")
		toolError(t, guest.CallTool("s-echo", "{}"), `"guests"`)
		equal(t, "calls relayed", len(s.Received("tools/call")), 7)

		r.edit("calls: 1,", "calls: 9,")
		r.awaitLog("reloaded", 1)
		echoes(t, guest, "s-echo")
		toolError(t, ann.CallTool("s-echo", "{}"), `"each"`)
		r.awaitRefusals(3, "ann")
		equal(t, "the log names the user", r.calls(store.CallFilter{User: "bob"})[0].Get("user_name").Text(), "bob")
	})
}
