package gateway_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/mcptest"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// approver starts a `maitre console` on the rig's config and data folder.
func (r *rig) approver() mcptest.Approver {
	var stdout testenv.Buffer
	cmd := r.command("console", "--http", "127.0.0.1:0")
	cmd.Stdout = &stdout
	var url []string
	testenv.Launch(r.t, cmd).Await(r.t, "print its URL", func() bool {
		url = regexp.MustCompile(`(http://\S+)/\?token=(\S+)\n`).FindStringSubmatch(stdout.String())
		return url != nil
	})
	a := mcptest.Approver{T: r.t, Client: plainHTTP, Origin: url[1], Token: url[2]}
	a.Waiting(0) // so the store is open
	return a
}

func TestApprovalInASeparateConsole(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio, legacyHTTP, modernHTTP, legacySSE}, func(t *testing.T, r *rig, front peer) {
		s := addGuarded(r, legacyHTTP, fixture.Echo)
		console, c := r.approver(), r.connectAs(front, rawclient.Options{})
		first := c.Start("tools/call", rawclient.ToolParams("s-wipe", `{"path":"a\u202eb hunter2","token":"forged"}`))
		console.Waiting(1)
		second := startWipe(c, "home")
		calls := console.Waiting(2)
		equal(t, "shown", calls[0].Get("shown").Text(), `"path": "a\u202eb [redacted]"`+"\n"+`"token": "(hidden)"`)
		equal(t, "arguments", calls[1].Get("arguments"), `{"path":"home","token":"(hidden)"}`)
		equal(t, "count", console.Get("/count").Get("count"), "2")
		equal(t, "a body with no decision", console.Decide(calls[1], `{}`), http.StatusBadRequest)
		equal(t, "an unknown id", console.Decide(`{"id":"none"}`, approve), http.StatusNotFound)

		equal(t, "denying", console.Decide(calls[0], `{"approve":false,"reason":"use the bin"}`), http.StatusOK)
		toolError(t, first.Wait(), "s-wipe did not run", "denied in the console", "use the bin")
		console.AwaitState(calls[0], "denied")
		equal(t, "calls before an approval", len(s.Received("tools/call")), 0)
		equal(t, "approving", console.Decide(calls[1], approve), http.StatusOK)
		equal(t, "result", second.Wait().Text(), `{"path":"home","token":"hunter2"}`)
		console.AwaitState(calls[1], "approved")
		equal(t, "calls", len(s.Received("tools/call")), 1)

		r.logged(`"approval":"denied"`, `"refused":true`, "use the bin")
		log, _ := r.logged(`"approval":"approved"`, `"status":"ok"`, "home")
		equal(t, "a hidden value was kept", strings.Contains(log+string(console.Get("")), "hunter2"), false)
		equal(t, "stderr tells of the wait", strings.Contains(r.process.Stderr(), "s-wipe waits up to 5m0s"), true)
	})
}

func TestACommandDoesNotGoToTheConsole(t *testing.T) {
	r := newRig(t)
	addGuarded(r, legacyHTTP, fixture.Echo)
	r.approver()
	out, _ := r.command("call", "s-wipe").Output()
	equal(t, "maitre call names its flag", strings.Contains(string(out), "--allow s-wipe"), true)
}
