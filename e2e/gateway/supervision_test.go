package gateway_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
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
		eventually(t, "the culprit is named", func() bool { return strings.Contains(r.process.Stderr(), "culprit") })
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

func TestFault5_2_StartTimeoutEndsAHungServer(t *testing.T) {
	r := newRig(t)
	s := r.add("hung", legacyStdio, "start_timeout: 2s")
	stall(s)
	equal(t, "tools", toolNames(t, r.connect(legacyStdio)), "")
	eventually(t, "the process is ended", func() bool { return len(s.Sessions()) > 0 && s.Sessions()[0].Ended() })
	eventually(t, "the setting is named", func() bool { return strings.Contains(r.process.Stderr(), "start_timeout") })
}

func TestFault5_3_UpstreamSessionExpires(t *testing.T) {
	r := newRig(t)
	s := r.add("s", legacyHTTP)
	c := r.connect(legacyHTTP)
	for range 3 {
		echoes(t, c, "s-echo")
		for _, session := range s.Live() {
			session.Forget()
		}
	}
	equal(t, "calls that ran", len(s.Received("tools/call")), 3)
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

func TestCrashFailsOpenCallsAndRestarts(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio}, func(t *testing.T, r *rig, back peer) {
		s := r.add("flaky", back).Tool("crash", func(q *fixture.Request) {
			q.Session.Stderr("panic: out of cheese")
			q.Session.Exit(3)
		})
		held := addGate(s, "hold")
		r.add("other", back)
		c := r.connect(legacyHTTP)
		bystander := startCall(c, "flaky-hold")
		held.Next(t)
		toolError(t, c.CallTool("flaky-crash", "{}"), "flaky", "status 3")
		toolError(t, bystander.Wait(), "flaky", "status 3")
		echoes(t, c, "other-echo")
		eventually(t, "the server is back", func() bool { return succeeded(c.CallTool("flaky-echo", "{}")) })
		equal(t, "calls that ran", len(s.Received("tools/call")), 3)
	})
}

func TestRestartsBackOff(t *testing.T) {
	r := newRig(t)
	starts := make(chan time.Time, 1000)
	s := fixture.New(legacy).Handle("initialize", fixture.Hang)
	s.OnStart = func(session *fixture.Session) {
		starts <- time.Now()
		session.Exit(1)
	}
	r.attach("s", s, overStdio, "protocol: legacy")
	r.connect(legacyHTTP)
	eventually(t, "it has started four times", func() bool { return len(starts) >= 4 })
	first, _, _, fourth := <-starts, <-starts, <-starts, <-starts
	if gap := fourth.Sub(first); gap < 300*time.Millisecond {
		t.Errorf("four starts within %v", gap)
	}
}

func TestStderrFloodHarmsNothing(t *testing.T) {
	r := newRig(t)
	r.add("s", legacyStdio).Tool("flood", func(q *fixture.Request) {
		q.Session.Stderr(strings.Repeat("x", 4<<20))
		for i := range 5000 {
			q.Session.Stderr(fmt.Sprint("line ", i))
		}
		fixture.Echo(q)
	}).Off = true
	echoes(t, r.connect(legacyStdio), "s-flood")
}

// awaitCache waits until a tool is in a finished file of the catalog cache. Its name is
// in a temporary file before that, where the next maitre would not look.
func (r *rig) awaitCache(tool string) {
	r.t.Helper()
	eventually(r.t, "the catalog is saved", func() bool {
		paths, _ := filepath.Glob(filepath.Join(r.getenv("MAITRE_DATA_DIR"), "catalogs", "*.json"))
		return slices.ContainsFunc(paths, func(path string) bool {
			text, _ := os.ReadFile(path)
			return strings.Contains(string(text), tool)
		})
	})
}

func TestCachedCatalogIsListedAtOnceThenCorrected(t *testing.T) {
	r := newRig(t)
	r.listWait("10m")
	s := fixture.New(legacy).Tool("old_tool", fixture.Echo)
	s.Instructions = "Remember me."
	r.attach("s", s, overStdio)
	first := r.connect(legacyStdio)
	equal(t, "the first run", toolNames(t, first), "s-echo s-old_tool")
	r.awaitCache("old_tool")
	first.Close()

	release := stall(s.SetList("tools/list").Tool("new_tool", fixture.Echo))
	second := r.connect(legacyStdio)
	equal(t, "from the cache", toolNames(t, second), "s-echo s-old_tool")
	equal(t, "instructions from the cache", second.Opening.Result.Get("instructions").Contains("Remember me."), true)
	release()
	awaitMessage(t, &second.Transcript, toolsChanged)
	equal(t, "corrected", toolNames(t, second), "s-new_tool")
}

func TestLazyServerStartsAtItsFirstCall(t *testing.T) {
	r := newRig(t)
	s := r.add("s", legacyStdio, "lazy: true").Tool("lazy_tool", fixture.Echo)
	r.add("eager", legacyStdio)
	first := r.connect(legacyStdio)
	findTool(t, first, "s-lazy_tool")
	r.awaitCache("lazy_tool")
	first.Close()

	before := len(s.Sessions())
	second := r.connect(legacyStdio)
	findTool(t, second, "s-lazy_tool")
	echoes(t, second, "eager-echo")
	equal(t, "starts before a call", len(s.Sessions()), before)
	echoes(t, second, "s-lazy_tool")
	equal(t, "starts after it", len(s.Sessions()), before+1)
}
