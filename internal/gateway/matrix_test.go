package gateway_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/mcptest"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// allPeers lists every revision on every transport. The modern revision has no HTTP+SSE.
func allPeers() (peers []peer) {
	for _, revision := range rpc.Revisions {
		for _, transport := range []string{overStdio, overHTTP, overSSE} {
			if revision != modern || transport != overSSE {
				peers = append(peers, newPeer(revision, transport))
			}
		}
	}
	return peers
}

// A route is one client and one server, with maitre between.
type route struct {
	client *rawclient.Client
	server *fixture.Server
	prefix string
	held   gate
}

// TestMatrix takes every kind of client to every kind of server.
func TestMatrix(t *testing.T) {
	testenv.Shared(t, "data", "mcp-schema")
	equal(t, "schemas loaded", len(mcptest.Schemas()), len(rpc.Revisions))
	each(t, allPeers(), func(t *testing.T, r *rig, front peer) {
		routes := make([]route, len(allPeers()))
		for i, back := range allPeers() {
			name := fmt.Sprint("s", i)
			s := r.add(name, back).
				Tool("sample", fixture.Asks(sampling, samplingParams)).
				Tool("elicit", fixture.Asks(elicitation, elicitationParams)).
				Tool("roots", fixture.Asks(roots, "")).
				Tool("steps", threeSteps)
			routes[i] = route{server: s, prefix: name + "-", held: addGate(s, "hold")}
		}
		c := r.connect(front)
		if front.Revision != modern {
			equal(t, "revision", c.Opening.Result.Get("protocolVersion").Text(), front.Revision)
		}
		equal(t, "tools", len(listTools(t, c).Items()), 6*len(routes))
		for i, back := range allPeers() {
			p := routes[i]
			p.client = c
			t.Log("to", back)
			echoes(t, c, p.prefix+"echo")
			p.question(t, "sample", sampling, samplingParams)
			p.question(t, "roots", roots, "")
			p.elicit(t)
			p.progress(t)
			p.cancel(t)
		}
		equal(t, "replies to no open request", c.Strays(), 0)
	})
}

func threeSteps(r *fixture.Request) {
	for step := 1; step <= 3; step++ {
		r.Progress(step)
	}
	r.ReplyText("done")
}

// question expects a question to reach the client whole, and its answer the server.
func (p route) question(t *testing.T, tool, method string, params rpc.JSON) {
	t.Helper()
	before := len(p.client.Entries())
	reply := p.client.CallTool(p.prefix+tool, "{}")
	if reply.Text() != string(answer(method, "ann")) {
		t.Errorf("%s: the server did not get the client's answer: %s", method, reply)
	}
	for _, key := range params.Keys() {
		member := fmt.Sprintf("%q:%s", key, params.Get(key))
		if !slices.ContainsFunc(p.client.Entries()[before:], func(e rpc.Entry) bool { return e.Raw.Contains(member) }) {
			t.Errorf("%s: the client did not get %s", method, member)
		}
	}
}

func (p route) elicit(t *testing.T) {
	t.Helper()
	switch {
	case p.server.Revision < rpc.Jun2025: // such a server cannot ask
	case p.client.Revision < rpc.Jun2025:
		refused(t, p.client.CallTool(p.prefix+"elicit", "{}"))
		equal(t, "elicitations sent to a client that has none", len(p.client.Received(elicitation)), 0)
	default:
		p.question(t, "elicit", elicitation, elicitationParams)
	}
}

func (p route) progress(t *testing.T) {
	t.Helper()
	token := rpc.F(`"t\u006fken %s"`, p.prefix) // the escape must come back as it went
	succeeds(t, p.client.Request("tools/call", rawclient.ToolParams(p.prefix+"steps", "{}").WithMeta("progressToken", token)))
	var steps []rpc.JSON
	for _, e := range p.client.Received("notifications/progress") {
		if e.Params.Get("progressToken") == token {
			steps = append(steps, e.Params.Get("progress"))
		}
	}
	equal(t, "progress before the result", rpc.Array(steps...), "[1,2,3]")
}

func (p route) cancel(t *testing.T) {
	t.Helper()
	call := startCall(p.client, p.prefix+"hold")
	request := p.held.Next(t)
	call.Cancel()
	eventually(t, "the server's call is cancelled", func() bool { return cancelled(request) })
	request.ReplyText("too late")
	echoes(t, p.client, p.prefix+"echo")
	equal(t, "the late answer was relayed", p.client.Mentions("too late"), false)
}
