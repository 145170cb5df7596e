package gateway_test

import (
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func TestFault3_1_LogLineOnStdout(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio}, func(t *testing.T, r *rig, back peer) {
		s := fixture.New(back.Revision).Tool("noisy", func(q *fixture.Request) {
			for _, line := range []rpc.JSON{"", "[INFO] working", `{"level":"info"}`, `{"broken`, "42", "[1]", "\xff\xfe"} {
				q.Send(line)
			}
			fixture.Echo(q)
		}).Tool("exit", func(q *fixture.Request) { q.Session.Exit(1) })
		s.OnStart = func(session *fixture.Session) { session.Send("ready on stdout") }
		r.attach("s", s, overStdio)
		c := r.connect(legacyStdio)
		echoes(t, c, "s-noisy")
		echoes(t, c, "s-noisy")
		equal(t, "processes", len(s.Sessions()), 1)
		equal(t, "noise reached the client", c.Mentions("ready on stdout") || c.Mentions("working") || c.Strays() > 0, false)
		warnings := func() int { return strings.Count(r.process.Stderr(), "on stdout") }
		eventually(t, "maitre warns", func() bool { return warnings() > 0 })
		equal(t, "warnings", warnings(), 1)
		toolError(t, c.CallTool("s-exit", "{}"), "[INFO] working") // kept in the server's log
	})
}

func TestFault9_1_LargeMessages(t *testing.T) {
	each(t, []peer{legacyStdio, legacySSE, modernHTTP}, func(t *testing.T, r *rig, p peer) {
		r.add("s", p).Tool("big", sized).Off = true
		c := r.connectAs(p, rawclient.Options{Unrecorded: true})
		for _, size := range []int{70 << 10, 2 << 20, 20 << 20} {
			equal(t, "bytes of text", len(c.CallTool("s-big", rpc.F(`{"size":%d}`, size)).Text()), size)
		}
		arguments := rpc.F(`{"text":"%s"}`, strings.Repeat("y", 2<<20))
		equal(t, "large arguments", c.CallTool("s-echo", arguments).Text(), string(arguments))
	})
}

func TestFault9_1_OversizedResultFailsOnlyItsCall(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP, legacySSE, modernStdio, modernHTTP}, func(t *testing.T, r *rig, back peer) {
		r.set("max_message_size: 1MiB")
		s := r.add("s", back).Tool("big", sized).Tool("id_last", func(q *fixture.Request) {
			q.Send(rpc.F(`{"result":{"content":[{"type":"text","text":"%s"}]},"jsonrpc":"2.0","id":%s}`, strings.Repeat("x", 2<<20), q.ID))
		})
		held := addGate(s, "hold")
		c := r.connect(legacyStdio)
		bystander := startCall(c, "s-hold")
		request := held.Next(t)
		toolError(t, c.CallTool("s-big", `{"size":2000000}`), "max_message_size")
		toolError(t, c.CallTool("s-id_last", "{}"), "max_message_size")
		request.ReplyText("unharmed")
		equal(t, "the other call", bystander.Wait().Text(), "unharmed")
	})
}

func TestBatchFromServer(t *testing.T) {
	each(t, []peer{newPeer(rpc.Mar2025, overStdio), newPeer(rpc.Mar2025, overHTTP)}, func(t *testing.T, r *rig, back peer) {
		r.add("s", back).Tool("t", func(q *fixture.Request) {
			q.Send(rpc.Array(rpc.Result(q.ID, `{"content":[{"type":"text","text":"batched"}]}`)))
		})
		equal(t, "text", r.connect(legacyStdio).CallTool("s-t", "{}").Text(), "batched")
	})
}
