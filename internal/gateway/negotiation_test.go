package gateway_test

import (
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func TestFault15_1_NewClientKeepsOldServers(t *testing.T) {
	each(t, []peer{modernStdio, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		r.add("new", modernHTTP)
		old := r.add("old", legacyHTTP)
		c := r.dial(front, rawclient.Options{}) // discovery is optional
		equal(t, "tools", toolNames(t, c), "new-echo old-echo")
		echoes(t, c, "new-echo")
		echoes(t, c, "old-echo")
		equal(t, "sessions on the old server", len(old.Sessions()), 1)
	})
}

func TestClientMayProbeAndThenInitialize(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.add("s", legacyStdio).Tool("roots", fixture.Asks(roots, ""))
		c := r.dial(legacyStdio, person(legacy, "ann"))
		c.Off = true // the probe's answer is in another revision
		probe := rpc.JSON("").WithMeta(rpc.MetaVersion, rpc.Quote(modern)).WithMeta(rpc.MetaCapabilities, "{}")
		equal(t, "versions", succeeds(t, c.Request("server/discover", probe)).Get("supportedVersions").Contains(modern), true)
		equal(t, "revision", succeeds(t, c.Open()).Get("protocolVersion").Text(), legacy)
		equal(t, "roots", c.CallTool("s-roots", "{}").Text(), string(answer(roots, "ann")))
	})
}

func TestUnknownRevisions(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.add("s", legacyStdio)
		equal(t, "revision offered", r.connect(newPeer("2031-01-01", overStdio)).Opening.Result.Get("protocolVersion").Text(), legacy)
		reply := r.dial(modernStdio, rawclient.Options{}).Request("tools/list", rpc.JSON("").WithMeta(rpc.MetaVersion, `"2031-01-01"`))
		failsWith(t, reply, -32022)
		equal(t, "supported", reply.Error.Get("data", "supported").Contains(modern), true)
	})
}
