package gateway_test

import (
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
)

func TestMalformedReplyFailsItsCall(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		r.add("s", back).Tool("bad", func(q *fixture.Request) {
			q.Send(rpc.F(`{"jsonrpc":"2.0","id":%s%s}`, q.ID, q.Arg("rest").Text()))
		})
		c := r.connect(front)
		for _, rest := range []string{`,"result":null`, `,"result":"text"`, `,"result":[]`, `,"error":"oops"`, `,"error":{"message":"no code"}`} {
			fails(t, c.CallTool("s-bad", rpc.F(`{"rest":%q}`, rest)))
		}
		echoes(t, c, "s-echo")
	})
}

func TestPrettyPrintedRequestStaysOneLineOnStdio(t *testing.T) {
	r := newRig(t)
	r.add("s", legacyStdio)
	reply := r.connect(legacyHTTP).CallTool("s-echo", "{\r\n \"a\": [\n1]\n}")
	equal(t, "argument", rpc.JSON(reply.Text()).Get("a", "0"), "1")
}
