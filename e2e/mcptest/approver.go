package mcptest

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

// An Approver decides waiting calls through a console's API.
type Approver struct {
	T             *testing.T
	Client        *http.Client
	Origin, Token string
}

func (a Approver) api(method, path string, body rpc.JSON) (int, rpc.JSON) {
	return Fetch(a.T, a.Client, method, a.Origin+"/api/approvals"+path, Bearer(a.Token), body)
}

// Get returns what a route under /api/approvals gives.
func (a Approver) Get(path string) rpc.JSON {
	status, body := a.api(http.MethodGet, path, "")
	Equal(a.T, "status of "+body.Brief(), status, http.StatusOK)
	return body
}

// Waiting returns the waiting calls, with their arguments, once there are n.
func (a Approver) Waiting(n int) (calls []rpc.JSON) {
	a.T.Helper()
	Eventually(a.T, strconv.Itoa(n)+" calls wait", func() bool {
		calls = a.Get("").Get("waiting").Items()
		return len(calls) == n
	})
	for i, call := range calls {
		calls[i] = a.Get("/" + call.Get("id").Text())
	}
	return calls
}

// Decide posts a decision on a call, and returns the status.
func (a Approver) Decide(call, body rpc.JSON) int {
	status, _ := a.api(http.MethodPost, "/"+call.Get("id").Text()+"/decide", body)
	return status
}

// AwaitState waits until a call has ended in that state, and expects it to take no further decision.
func (a Approver) AwaitState(call rpc.JSON, state string) {
	a.T.Helper()
	Eventually(a.T, "the call is "+state, func() bool { return a.Get("/"+call.Get("id").Text()).Get("state").Text() == state })
	Equal(a.T, "a late approval", a.Decide(call, Approve), http.StatusConflict)
}

// Approve is the body of a decision to let a call run.
const Approve rpc.JSON = `{"approve":true}`

// GuardedKeys are a server's keys under which its WipeTool needs confirmation, and has a hidden token.
const GuardedKeys = "tools: {wipe: {confirm: true, params: {token: {value: hunter2}}}}"

// WipeTool is the tool that GuardedKeys name.
const WipeTool rpc.JSON = `{"name":"wipe","inputSchema":{"type":"object","properties":{"path":{"type":"string"},"token":{"type":"string"}}}}`

// StartWipe calls the WipeTool of the server s.
func StartWipe(c *rawclient.Client, path string) *rawclient.Call {
	return c.Start("tools/call", rawclient.ToolParams("s-wipe", rpc.F(`{"path":%q}`, path)))
}
