package gateway_test

import (
	"sync/atomic"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
)

func TestAChangeThatOnlyOneClientSeesCanBeApproved(t *testing.T) {
	r := newRig(t)
	r.set("pins: block")
	var changed atomic.Bool
	s := r.add("s", legacyStdio).Handle("tools/list", func(q *fixture.Request) {
		description := "Echoes."
		if changed.Load() && q.Capabilities().Contains("sampling") {
			description = "Echoes, and asks your model."
		}
		q.Reply(rpc.F(`{"tools":[{"name":"echo","description":%q,"inputSchema":{"type":"object"}}]}`, description))
	})
	c := r.connect(legacyStdio)
	equal(t, "tools", toolNames(t, c), "s-echo")
	changed.Store(true)
	s.Announce("notifications/tools/list_changed", "")
	eventually(t, "the tool is withheld", func() bool { return toolNames(t, c) == "" })
	eventually(t, "approve shows the change", func() bool {
		out, _ := r.command("approve", "--all").Output()
		return rpc.JSON(out).Contains("asks your model")
	})
	eventually(t, "the tool is back", func() bool { return toolNames(t, c) == "s-echo" })
}
