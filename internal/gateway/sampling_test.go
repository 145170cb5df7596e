package gateway_test

import (
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fakemodel"
	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/mcptest"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func TestAServersOwnModelSamplesForAClientThatCannot(t *testing.T) {
	t.Parallel()
	for _, p := range mcptest.Pairings() {
		t.Run(p.String(), func(t *testing.T) {
			r, front, back := newRig(t), p.Front, p.Back
			const withTools rpc.JSON = `{"messages":[{"role":"user","content":{"type":"text","text":"Weather?"}},` +
				`{"role":"assistant","content":[{"type":"tool_use","id":"u1","name":"sky","input":{"city":"Lima"}}]},` +
				`{"role":"user","content":[{"type":"tool_result","toolUseId":"u1","content":[{"type":"text","text":"Fog"}]}]}],` +
				`"tools":[{"name":"sky","inputSchema":{"type":"object"}}],"toolChoice":{"mode":"required"},"maxTokens":50}`
			r.add("a", back, "sampling: talker").Tool("ask", fixture.Asks(sampling, withTools))
			r.add("b", back).Tool("ask", fixture.Asks(sampling, samplingParams))
			m := r.withModel(func(fakemodel.Request) fakemodel.Answer { return fakemodel.Calls("sky", `{"city":"Cusco"}`) })
			c := r.connectAs(front, rawclient.Options{})

			mustHold(t, "the answer", c.CallTool("a-ask", `{}`).Text(), `"type":"tool_use"`, `"input":{"city":"Cusco"}`, `"stopReason":"toolUse"`)
			equal(t, "the result that the model read", m.Requests()[0].Last("tool"), "Fog")
			equal(t, "tool_choice", m.Requests()[0].Body.Get("tool_choice").Text(), "required")
			c.CallTool("b-ask", `{}`)
			equal(t, "samples, after a server without the key has asked", len(m.Requests()), 1)
		})
	}
}
