package gateway_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func awaitTools(t *testing.T, c *rawclient.Client, want string) {
	t.Helper()
	eventually(t, "the tools are "+want, func() bool { return toolNames(t, c) == want })
}

func TestFault5_1_OneServerStallsAll(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP}, func(t *testing.T, r *rig, p peer) {
		r.listWait("300ms")
		stall(r.add("culprit", p))
		r.server("missing", "command: no-such-program")
		r.add("healthy", p)
		c := r.connect(p)
		awaitTools(t, c, "healthy-echo")
		echoes(t, c, "healthy-echo")
		eventually(t, "the culprit is named", func() bool { return strings.Contains(r.stderr(), "culprit") })
	})
}

func TestFault5_2_SlowStartJoinsLater(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio, legacyHTTP}, func(t *testing.T, r *rig, back peer) {
		r.listWait("100ms")
		s := r.add("slow", back)
		release := stall(s)
		c := r.connect(legacyStdio)
		equal(t, "the first list", toolNames(t, c), "")
		time.Sleep(500 * time.Millisecond) // well past list_wait
		release()
		awaitMessage(t, &c.Transcript, toolsChanged)
		echoes(t, c, "slow-echo")
		equal(t, "starts", len(s.Sessions()), 1)
	})
}

func TestFault5_3_CallThatMayHaveRunIsNotRepeated(t *testing.T) {
	each(t, []peer{legacyHTTP, modernHTTP}, func(t *testing.T, r *rig, back peer) {
		var payments atomic.Int32
		s := fixture.New(back.Revision).Tool("pay", fixture.Echo)
		s.Intercept = func(w http.ResponseWriter, _ *http.Request, body rpc.JSON) bool {
			if body.Get("params", "name") != `"pay"` {
				return false
			}
			payments.Add(1)
			if status := body.Get("params", "arguments", "status").Int(); status != 0 {
				w.Header().Set("Content-Type", "text/event-stream")
				w.WriteHeader(status)
				return true
			}
			panic(http.ErrAbortHandler)
		}
		r.attach("bank", s, overHTTP)
		c := r.connect(legacyStdio)
		for i, status := range []int{0, http.StatusBadGateway, http.StatusOK} {
			eventually(t, "the server is usable", func() bool { return succeeded(c.CallTool("bank-echo", "{}")) })
			toolError(t, c.CallTool("bank-pay", rpc.F(`{"status":%d}`, status)), "bank")
			equal(t, "payments", int(payments.Load()), i+1)
		}
	})
}

func TestCachedCatalogIsListedAtOnceThenCorrected(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.listWait("10m")
		s := fixture.New(legacy).Tool("old_tool", fixture.Echo)
		s.Instructions = "Remember me."
		r.attach("s", s, overStdio)
		first := r.connect(legacyStdio)
		equal(t, "the first run", toolNames(t, first), "s-echo s-old_tool")
		first.Close()
		r.maitre.stop() // so the cache is written

		release := stall(s.SetList("tools/list").Tool("new_tool", fixture.Echo))
		second := r.connect(legacyStdio)
		equal(t, "from the cache", toolNames(t, second), "s-echo s-old_tool")
		equal(t, "instructions from the cache", second.Opening.Result.Get("instructions").Contains("Remember me."), true)
		release()
		awaitMessage(t, &second.Transcript, toolsChanged)
		equal(t, "corrected", toolNames(t, second), "s-new_tool")
	})
}
