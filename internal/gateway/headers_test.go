package gateway_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

const mirroredTool rpc.JSON = `{"name":"sql","inputSchema":{"type":"object","properties":{` +
	`"region":{"type":"string","x-mcp-header":"Region"},"_tenant":{"type":"string","x-mcp-header":"Tenant"}}}}`

func TestMirroredHeadersAreBuiltAfresh(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP, modernStdio, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		s := r.add("s", modernHTTP, "params: {_tenant: {value: acme}}").Define(mirroredTool, fixture.Echo)
		c := r.connectAs(front, rawclient.Options{Header: http.Header{
			"Mcp-Param-Region": {rpc.HeaderValue("Zürich")}, "Mcp-Param-Tenant": {"mallory"},
			"Mcp-Param-Unknown": {"kept"}, "Authorization": {"Bearer the-clients-own"},
		}})
		succeeds(t, c.CallTool("s-sql", `{"region":"Zürich"}`))
		header := lastCall(t, s).Header
		want := map[string]string{"Mcp-Name": "sql", "Mcp-Param-Region": rpc.HeaderValue("Zürich"), "Mcp-Param-Tenant": "acme", "Authorization": ""}
		if front == modernHTTP {
			want["Mcp-Param-Unknown"] = "kept"
		}
		for name, value := range want {
			equal(t, name, strings.Join(header.Values(name), ","), value)
		}
	})
}

func TestMirroredHeadersMustMatchTheBody(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.add("s", legacyStdio).Define(mirroredTool, fixture.Echo)
		for _, header := range []http.Header{
			{},
			{"Mcp-Param-Region": {"us"}},
			{"Mcp-Param-Region": {"eu"}, "Mcp-Name": {"s-echo"}},
			{"Mcp-Param-Region": {"eu"}, "Mcp-Name": nil},
			{"Mcp-Param-Region": {"eu"}, "Mcp-Method": {"tools/list"}},
			{"Mcp-Param-Region": {"eu"}, "Mcp-Protocol-Version": {legacy}},
		} {
			call := r.dial(modernHTTP, rawclient.Options{Header: header}).Start("tools/call", rawclient.ToolParams("s-sql", `{"region":"eu"}`))
			if reply := call.Wait(); reply.Code() != -32020 || call.Status() != http.StatusBadRequest {
				t.Errorf("with %v: status %d, %s", header, call.Status(), reply)
			}
		}
		equal(t, "calls relayed", len(s.Received("tools/call")), 0)
	})
}

func TestInvalidHeaderMarks(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		const tool = `{"name":"bad","inputSchema":{"type":"object","properties":{"x":{"type":"string","x-mcp-header":"no spaces"}}}}`
		r.add("web", modernHTTP).Define(tool, fixture.Echo)
		r.add("local", modernStdio).Define(tool, fixture.Echo)
		c := r.connect(modernHTTP)
		equal(t, "tools", toolNames(t, c), "web-echo local-echo local-bad")
		equal(t, "the mark was published", c.Mentions("x-mcp-header"), false)
	})
}

func TestHeaderMismatchFromAServerIsMended(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var strict atomic.Bool
		s := fixture.New(modern).Tool("sql", fixture.Echo)
		s.Intercept = func(w http.ResponseWriter, request *http.Request, body rpc.JSON) bool {
			if !strict.Load() || body.Get("method") != `"tools/call"` || request.Header.Get("Mcp-Param-Region") != "" {
				return false
			}
			fixture.Refuse(w, http.StatusBadRequest, rpc.Failure(body.Get("id"), -32020, "Mcp-Param-Region is missing"))
			return true
		}
		r.attach("s", s, overHTTP)
		c := r.connect(legacyStdio)
		echoes(t, c, "s-sql")
		s.SetList("tools/list", mirroredTool)
		strict.Store(true)
		succeeds(t, c.CallTool("s-sql", `{"region":"eu"}`))
		failsWith(t, c.CallTool("s-sql", "{}"), -32603)
	})
}
