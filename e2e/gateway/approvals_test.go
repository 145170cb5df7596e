package gateway_test

import (
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// An approver uses a `maitre console` of its own, on the rig's config and data folder.
type approver struct {
	t             *testing.T
	origin, token string
}

func (r *rig) approver() approver {
	var stdout testenv.Buffer
	cmd := r.command("console", "--http", "127.0.0.1:0")
	cmd.Stdout = &stdout
	var url []string
	testenv.Launch(r.t, cmd).Await(r.t, "print its URL", func() bool {
		url = regexp.MustCompile(`(http://\S+)/\?token=(\S+)\n`).FindStringSubmatch(stdout.String())
		return url != nil
	})
	a := approver{r.t, url[1], url[2]}
	a.waiting(0) // so the store is open
	return a
}

func (a approver) api(method, path string, body rpc.JSON) (int, rpc.JSON) {
	return fetch(a.t, method, a.origin+"/api/approvals"+path, http.Header{"Authorization": {"Bearer " + a.token}}, body)
}

func (a approver) get(path string) rpc.JSON {
	status, body := a.api(http.MethodGet, path, "")
	equal(a.t, "status of "+body.Brief(), status, http.StatusOK)
	return body
}

// waiting returns the waiting calls, with their arguments, once there are n.
func (a approver) waiting(n int) (calls []rpc.JSON) {
	a.t.Helper()
	eventually(a.t, strconv.Itoa(n)+" calls wait", func() bool {
		calls = a.get("").Get("waiting").Items()
		return len(calls) == n
	})
	for i, call := range calls {
		calls[i] = a.get("/" + call.Get("id").Text())
	}
	return calls
}

func (a approver) decide(call, body rpc.JSON) int {
	status, _ := a.api(http.MethodPost, "/"+call.Get("id").Text()+"/decide", body)
	return status
}

func (a approver) awaitState(call rpc.JSON, state string) {
	a.t.Helper()
	eventually(a.t, "the call is "+state, func() bool { return a.get("/"+call.Get("id").Text()).Get("state").Text() == state })
	equal(a.t, "a late approval", a.decide(call, approve), http.StatusConflict)
}

const approve rpc.JSON = `{"approve":true}`

var mutePeers = []peer{legacyStdio, modernStdio, legacyHTTP, modernHTTP, legacySSE}

func startWipe(c *rawclient.Client, path string) *rawclient.Call {
	return c.Start("tools/call", rawclient.ToolParams("s-wipe", rpc.F(`{"path":%q}`, path)))
}

func TestApprovalInASeparateConsole(t *testing.T) {
	each(t, mutePeers, func(t *testing.T, r *rig, front peer) {
		s := addGuarded(r, legacyHTTP, fixture.Echo)
		console, c := r.approver(), r.connectAs(front, rawclient.Options{})
		first := c.Start("tools/call", rawclient.ToolParams("s-wipe", `{"path":"a\u202eb hunter2","token":"forged"}`))
		console.waiting(1)
		second := startWipe(c, "home")
		calls := console.waiting(2)
		equal(t, "shown", calls[0].Get("shown").Text(), `"path": "a\u202eb [redacted]"`+"\n"+`"token": "(hidden)"`)
		equal(t, "arguments", calls[1].Get("arguments"), `{"path":"home","token":"(hidden)"}`)
		equal(t, "count", console.get("/count").Get("count"), "2")
		equal(t, "a body with no decision", console.decide(calls[1], `{}`), http.StatusBadRequest)
		equal(t, "an unknown id", console.decide(`{"id":"none"}`, approve), http.StatusNotFound)

		equal(t, "denying", console.decide(calls[0], `{"approve":false,"reason":"use the bin"}`), http.StatusOK)
		toolError(t, first.Wait(), "s-wipe did not run", "denied in the console", "use the bin")
		console.awaitState(calls[0], "denied")
		equal(t, "calls before an approval", len(s.Received("tools/call")), 0)
		equal(t, "approving", console.decide(calls[1], approve), http.StatusOK)
		equal(t, "result", second.Wait().Text(), `{"path":"home","token":"hunter2"}`)
		console.awaitState(calls[1], "approved")
		equal(t, "calls", len(s.Received("tools/call")), 1)

		r.logged(`"approval":"denied"`, `"refused":true`, "use the bin")
		log, _ := r.logged(`"approval":"approved"`, `"status":"ok"`, "home")
		equal(t, "a hidden value was kept", strings.Contains(log+string(console.get("")), "hunter2"), false)
		equal(t, "stderr tells of the wait", strings.Contains(r.process.Stderr(), "s-wipe waits up to 5m0s"), true)
	})
}

func TestApprovalIsWithdrawnWhenTheClientLeaves(t *testing.T) {
	each(t, mutePeers, func(t *testing.T, r *rig, front peer) {
		s := addGuarded(r, legacyHTTP, fixture.Echo)
		console, c := r.approver(), r.connectAs(front, rawclient.Options{})
		call := startWipe(c, "cancelled")
		waiting := console.waiting(1)[0]
		call.Cancel()
		console.awaitState(waiting, "withdrawn")

		startWipe(c, "dropped")
		waiting = console.waiting(1)[0]
		if front.transport == overStdio {
			c.Close()
		} else {
			c.Vanish()
		}
		console.awaitState(waiting, "withdrawn")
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
			waiting := console.waiting(1)[0]
			equal(t, "what waits", rpc.Array(waiting.Get("tool"), waiting.Get("door")), rpc.F(`["s-wipe",%q]`, d.name))
			console.decide(waiting, approve)
			succeeds(t, call.Wait())
			call = c.Start("tools/call", d.params("s-wipe", `{"path":"tmp"}`))
			console.decide(console.waiting(1)[0], `{"approve":false}`)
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
	for _, waiting := range console.waiting(2) {
		console.decide(waiting, approve)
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
	r := newRig(t)
	r.set("approvals: {timeout: 300ms}")
	r.set("log: {bodies: false}")
	s := addGuarded(r, legacyHTTP, fixture.Echo)
	console := r.approver()
	toolError(t, startWipe(r.connectAs(legacyStdio, rawclient.Options{}), "private").Wait(), "nobody approved it", "300ms", "approvals.timeout")
	ended := console.get("").Get("recent", "0")
	console.awaitState(ended, "expired")
	equal(t, "arguments kept", console.get("/"+ended.Get("id").Text()).Contains("private"), false)
	r.logged(`"approval":"expired"`, `"refused":true`)
	equal(t, "calls", len(s.Received("tools/call")), 0)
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
			dir := t.TempDir()
			check(r.t, os.Mkdir(dir+"/maitre.db", 0o700))
			r.env = append(r.env, "MAITRE_DATA_DIR="+dir)
		}, "store, which is failing"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			s := addGuarded(r, legacyHTTP, fixture.Echo)
			test.setup(r)
			toolError(t, startWipe(r.connectAs(modernStdio, rawclient.Options{}), "tmp").Wait(), "nobody could be asked", "elicitation", test.words)
			equal(t, "calls", len(s.Received("tools/call")), 0)
		})
	}
}

func TestApprovalHasBounds(t *testing.T) {
	r := newRig(t)
	r.set("approvals: {max_waiting: 1}")
	addGuarded(r, legacyHTTP, fixture.Echo)
	console, c := r.approver(), r.connectAs(modernHTTP, rawclient.Options{})
	toolError(t, startWipe(c, strings.Repeat("x", 1<<20)).Wait(), "over 1 MiB")
	long, deep := strings.Repeat("x", 100_000)+"end", strings.Repeat("[", 200)+strings.Repeat("]", 200)
	call := c.Start("tools/call", rawclient.ToolParams("s-wipe", rpc.F(`{"path":%q,"deep":%s}`, long, deep)))
	shown := console.waiting(1)[0].Get("shown").Text()
	equal(t, "all of it is shown", strings.Contains(shown, long) && strings.Contains(shown, deep), true)
	toolError(t, startWipe(c, "more").Wait(), "approvals.max_waiting")

	// Neither a client that can ask, nor a command, goes to the console.
	succeeds(t, r.connect(modernHTTP).CallTool("s-wipe", "{}"))
	out, _ := r.command("call", "s-wipe").Output()
	equal(t, "maitre call names its flag", strings.Contains(string(out), "--allow s-wipe"), true)

	check(t, r.process.Stop(t))
	toolError(t, call.Wait(), "withdrawn", "shutting down")
	console.waiting(0)
}
