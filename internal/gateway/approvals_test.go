package gateway_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func TestApprovalIsWithdrawnWhenTheClientLeaves(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio, legacyHTTP, modernHTTP, legacySSE}, func(t *testing.T, r *rig, front peer) {
		r.keepLog()
		s := addGuarded(r, legacyHTTP, fixture.Echo)
		console, c := r.approver(), r.connectAs(front, rawclient.Options{})
		call := startWipe(c, "cancelled")
		waiting := console.Waiting(1)[0]
		call.Cancel()
		console.AwaitState(waiting, "withdrawn")

		startWipe(c, "dropped")
		waiting = console.Waiting(1)[0]
		if front.Transport == overStdio {
			c.Close()
		} else {
			c.Vanish()
		}
		console.AwaitState(waiting, "withdrawn")
		r.logged(`"approval":"withdrawn"`, "dropped")
		equal(t, "calls", len(s.Received("tools/call")), 0)
	})
}

func TestApprovalHoldsAtEveryDoor(t *testing.T) {
	t.Parallel()
	for _, d := range []door{byCallTool, byRunCode, byWorkflow} {
		t.Run(d.name, func(t *testing.T) {
			r := newRig(t)
			d.open(r)
			s := addGuarded(r, modernHTTP, fixture.Echo)
			// It can be asked, so its calls are parked, but not to confirm.
			console, c := r.approver(), r.connectAs(modernHTTP, rawclient.Options{Capabilities: `{"sampling":{}}`})
			call := c.Start("tools/call", d.params("s-wipe", `{"path":"tmp"}`))
			waiting := console.Waiting(1)[0]
			equal(t, "what waits", rpc.Array(waiting.Get("tool"), waiting.Get("door")), rpc.F(`["s-wipe",%q]`, d.name))
			console.Decide(waiting, approve)
			succeeds(t, call.Wait())
			call = c.Start("tools/call", d.params("s-wipe", `{"path":"tmp"}`))
			console.Decide(console.Waiting(1)[0], `{"approve":false}`)
			toolError(t, call.Wait(), "denied in the console")
			equal(t, "calls", len(s.Received("tools/call")), 1)
		})
	}
}

func TestApprovalReportsProgressAndStopsTheClocks(t *testing.T) {
	r := newRig(t)
	byRunCode.open(r)
	r.set("code: {timeout: 4s}")
	r.add("s", legacyHTTP, "timeout: 4s", "max_timeout: 4s", "tools: {wipe: {confirm: true}}").Tool("wipe", func(q *fixture.Request) {
		q.Notify("notifications/progress", rpc.F(`{"progressToken":%s,"progress":0,"total":1}`, q.Params.Get("_meta", "progressToken")))
		fixture.Echo(q)
	})
	console := r.approver()
	var calls []*rawclient.Call
	var clients []*rawclient.Client
	for _, d := range []door{doors[0], byRunCode} {
		c := r.connectAs(legacyHTTP, rawclient.Options{})
		clients, calls = append(clients, c), append(calls, c.Start("tools/call", d.params("s-wipe", "{}").WithMeta("progressToken", `"p"`)))
	}
	for _, c := range clients { // the second comes after 5 s
		eventually(t, "two reminders", func() bool { return len(c.Received("notifications/progress")) >= 2 })
	}
	for _, waiting := range console.Waiting(2) {
		console.Decide(waiting, approve)
	}
	for i, c := range clients {
		succeeds(t, calls[i].Wait())
		reports, last := c.Received("notifications/progress"), -1.0
		equal(t, "message", reports[0].Params.Get("message").Contains("Waiting for approval"), true)
		equal(t, "the server's report came last", reports[len(reports)-1].Params.Contains("Waiting"), false)
		for _, report := range reports {
			progress, err := strconv.ParseFloat(string(report.Params.Get("progress")), 64)
			equal(t, "progress grows", err == nil && progress > last, true)
			last = progress
		}
	}
}

func TestApprovalTimesOut(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("approvals: {timeout: 300ms}")
		r.set("log: {bodies: false}")
		s := addGuarded(r, legacyHTTP, fixture.Echo)
		console := r.approver()
		toolError(t, startWipe(r.connectAs(legacyStdio, rawclient.Options{}), "private").Wait(), "nobody approved it", "300ms", "approvals.timeout")
		ended := console.Get("").Get("recent", "0")
		console.AwaitState(ended, "expired")
		equal(t, "arguments kept", console.Get("/"+ended.Get("id").Text()).Contains("private"), false)
		r.logged(`"approval":"expired"`, `"refused":true`)
		equal(t, "calls", len(s.Received("tools/call")), 0)
	})
}

func TestApprovalIsRefusedWhereNobodyCouldDecide(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		setup func(*rig)
		words string
	}{
		"no console": {func(*rig) {}, "start `maitre console`"},
		"off":        {func(r *rig) { r.set("approvals: {timeout: 0s}") }, "set approvals.timeout"},
		"another config's console": {func(r *rig) {
			r.approver()
			r.config = ""
		}, "no console is running"},
		"a broken store": {func(r *rig) {
			dir := r.t.TempDir()
			check(r.t, os.Mkdir(dir+"/maitre.db", 0o700))
			r.dataDir = dir
		}, "store, which is failing"},
	} {
		runInBubble(t, name, func(t *testing.T, r *rig) {
			s := addGuarded(r, legacyHTTP, fixture.Echo)
			test.setup(r)
			toolError(t, startWipe(r.connectAs(modernStdio, rawclient.Options{}), "tmp").Wait(), "nobody could be asked", "elicitation", test.words)
			equal(t, "calls", len(s.Received("tools/call")), 0)
		})
	}
}

func TestApprovalHasBounds(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("approvals: {max_waiting: 1}")
		addGuarded(r, legacyHTTP, fixture.Echo)
		console, c := r.approver(), r.connectAs(modernHTTP, rawclient.Options{})
		toolError(t, startWipe(c, strings.Repeat("x", 1<<20)).Wait(), "over 1 MiB")
		long, deep := strings.Repeat("x", 100_000)+"end", strings.Repeat("[", 200)+strings.Repeat("]", 200)
		call := c.Start("tools/call", rawclient.ToolParams("s-wipe", rpc.F(`{"path":%q,"deep":%s}`, long, deep)))
		shown := console.Waiting(1)[0].Get("shown").Text()
		equal(t, "all of it is shown", strings.Contains(shown, long) && strings.Contains(shown, deep), true)
		toolError(t, startWipe(c, "more").Wait(), "approvals.max_waiting")

		// A client that can ask does not go to the console.
		succeeds(t, r.connect(modernHTTP).CallTool("s-wipe", "{}"))

		r.maitre.stop()
		toolError(t, call.Wait(), "withdrawn", "shutting down")
		console.Waiting(0)
	})
}
