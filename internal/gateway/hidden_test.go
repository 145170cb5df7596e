package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

const ordersTool rpc.JSON = `{"name":"orders","inputSchema":{"type":"object",` +
	`"properties":{"query":{"type":"string"},"_user_id":{"type":"string"}},"required":["query","_user_id"]}}`

// spellings are ways for a model to try to set _user_id.
var spellings = []rpc.JSON{
	`{"query":"q"}`,
	`{"query":"q","_user_id":"mallory"}`,
	`{"_user_id":"mallory","query":"q","_user_id":"mallory"}`,
	`{"query":"q","\u005fuser_\u0069d":"mallory"}`,
	`{"query":"q","_USER_ID":"mallory","_User_Id":"mallory"}`,
	`{"query":"q","_uſer_id":"mallory"}`, // Go's decoder folds the long s to s
	`{"query":"q","_u\u017fer_id":"mallory"}`,
	`{ "query":"q" , "_user_id" : {"$ne":"mallory"} }`,
}

func TestHiddenParameterCannotBeSetInAnySpelling(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		s := r.add("s", back).Define(ordersTool, fixture.Echo)
		c := r.connect(front)
		equal(t, "schema", findTool(t, c, "s-orders").Get("inputSchema"),
			`{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`)
		for _, arguments := range spellings {
			params := rawclient.ToolParams("s-orders", arguments).WithMeta("maitre/params", `{"_user_id":"alice"}`)
			succeeds(t, c.Request("tools/call", params))
			got := lastCall(t, s).Params.Get("arguments")
			if len(got.Keys()) != 2 || got.Get("_user_id") != `"alice"` || got.Get("query") != `"q"` {
				t.Errorf("for %s the server got %s", arguments, got)
			}
			toolError(t, c.CallTool("s-orders", arguments), "hide")
		}
		equal(t, "calls relayed", len(s.Received("tools/call")), len(spellings))
		equal(t, "maitre/params reached the server", s.Mentions("maitre/params"), false)
	})
}

func TestHiddenParameterCannotBeSetAroundArguments(t *testing.T) {
	each(t, []peer{legacyStdio, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		s := r.add("s", legacyStdio, "params: {_user_id: {value: alice}}").Define(ordersTool, fixture.Echo)
		c := r.connect(front)
		const good, bad = `{"query":"q"}`, `{"query":"q","_user_id":"mallory"}`
		for _, rest := range []string{
			`"arguments":` + good + `,"arguments":` + bad,
			`"arguments":` + bad + `,"arguments":` + good,
			`"arguments":` + good + `,"Arguments":` + bad,
			`"ARGUMENTS":` + bad,
			`"\u0061rguments":` + bad,
			`"arguments":` + good + `,"argumentſ":` + bad,
			`"arguments":` + string(rpc.Quote(bad)),
			`"arguments":[` + bad + `]`,
			`"arguments":` + good + `,"_meta":{"maitre/params":{"_user_id":"mallory"}}`,
		} {
			if reply := c.Request("tools/call", rpc.F(`{"name":"s-orders",%s}`, rest)); reply.Result == "" && reply.Code() == 0 {
				t.Errorf("for %s: %s", rest, reply)
			}
		}
		for _, key := range []string{"name", "Name"} {
			c.Request("tools/call", rpc.F(`{"name":"s-echo",%q:"orders","arguments":{"_user_id":"eve"}}`, key))
		}
		for _, call := range s.Received("tools/call") {
			if call.Raw.Contains("mallory") || (call.Raw.Contains("orders") && call.Raw.Contains("eve")) {
				t.Errorf("the server got %s", call)
			}
		}
	})
}

func TestHiddenParameterSources(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.add("s", legacyStdio, `tools: {t: {params: {fixed: {value: 7}, tenant: {from: header.X-Tenant}, `+
			`user: {from: meta.user}, limit: {hide: true}, absent: {hide: true}, _shown: {hide: false}}}}`)
		s.Define(`{"name":"t","inputSchema":{"type":"object","properties":`+
			`{"fixed":{},"tenant":{},"user":{},"limit":{"default":10},"absent":{},"_shown":{}}}}`, fixture.Echo)
		c := r.connectAs(legacyHTTP, rawclient.Options{Header: http.Header{"X-Tenant": {"acme"}}})
		equal(t, "parameters", strings.Join(findTool(t, c, "s-t").Get("inputSchema", "properties").Keys(), " "), "_shown")

		params := rawclient.ToolParams("s-t", `{"fixed":0,"tenant":0,"user":0,"limit":0,"absent":0,"_shown":0}`)
		succeeds(t, c.Request("tools/call", params.WithMeta("user", `"ann"`)))
		want := map[string]rpc.JSON{"fixed": "7", "tenant": `"acme"`, "user": `"ann"`, "limit": "10", "absent": "", "_shown": "0"}
		for name, value := range want {
			equal(t, name, lastCall(t, s).Params.Get("arguments", name), value)
		}
		toolError(t, c.Request("tools/call", params.WithMeta("maitre/params", `{"user":"ann"}`)), "user")
	})
}

func TestHiddenToolCannotBeCalled(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.add("s", legacyStdio, `exclude: ["move_*"]`, "tools: {wipe: {hide: true}, echo: {name: say}}").
			Tool("wipe", fixture.Echo).Tool("move_file", fixture.Echo)
		c := r.connect(legacyStdio)
		equal(t, "tools", toolNames(t, c), "say")
		for _, name := range []string{"s-wipe", "wipe", "s-move_file", "move_file", "s-echo"} {
			failsWith(t, c.CallTool(name, "{}"), -32602)
		}
		equal(t, "calls relayed", len(s.Received("tools/call")), 0)
		echoes(t, c, "say")
	})
}
