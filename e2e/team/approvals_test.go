package team_test

import (
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

func (t *team) key(name string) http.Header {
	return http.Header{"Authorization": {"Bearer " + strings.TrimSpace(t.run("keys", "create", name))}}
}

// approvals calls a replica's console. With a body, it is a POST.
func (t *team) approvals(r *replica, key http.Header, path, body string) (int, rpc.JSON) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, r.origin()+"/api/approvals"+path, strings.NewReader(body))
	t.must(err)
	request.Header = key.Clone()
	response, err := http.DefaultClient.Do(request)
	text := testenv.ReadBody(t, response, err)
	return response.StatusCode, rpc.JSON(text)
}

// awaitWaiting gives the path of each waiting call by its user, once there are n.
func (t *team) awaitWaiting(r *replica, key http.Header, n int) (paths map[string]string) {
	t.Helper()
	r.Await(t, "list the waiting calls", func() bool {
		status, list := t.approvals(r, key, "", "")
		paths = map[string]string{}
		for _, call := range list.Get("waiting").Items() {
			paths[call.Get("user").Text()] = "/" + call.Get("id").Text()
		}
		return status == http.StatusOK && len(paths) == n
	})
	return paths
}

func TestReplicasShareApprovals(test *testing.T) {
	test.Parallel()
	s := fixture.New(modern).Tool("wipe", fixture.Echo)
	t := newTeam(test, nil)
	t.must(os.WriteFile(t.config, []byte("store: ${DATABASE_URL}\nlist_wait: 25s\nauth: {keys: true, admins: ['key:ida', 'key:joe']}\n"+
		"servers: {s: {url: '"+s.URL(t)+"', instances: shared, tools: {wipe: {confirm: true}}}}\n"), 0o600))
	ann, bob, ida, joe := t.key("ann"), t.key("bob"), t.key("ida"), t.key("joe")
	a, b := t.pair("--console")
	wipe := func(at *replica, revision string, key http.Header, path string) *rawclient.Call {
		c := rawclient.HTTP(at.URL, rawclient.Options{Revision: revision, Header: key})
		t.Cleanup(c.Vanish)
		t.succeeds(c.Open())
		return c.Start("tools/call", rawclient.ToolParams("s-wipe", rpc.F(`{"path":%q}`, path)))
	}
	refused := func(call *rawclient.Call, words string) {
		if reply := call.Wait(); reply.Result.Get("isError") != "true" || !strings.Contains(reply.Text(), words) {
			t.Errorf("got %s, want %q", reply.Raw, words)
		}
	}

	// Two users wait at one replica, and each gets their own decision from the other.
	anns, bobs := wipe(a, legacy, ann, "ann's"), wipe(a, modern, bob, "bob's")
	waiting := t.awaitWaiting(b, ida, 2)
	for path, body := range map[string]string{"": "", waiting["key:bob"]: "", waiting["key:bob"] + "/decide": `{"approve":true}`} {
		if status, _ := t.approvals(b, bob, path, body); status != http.StatusForbidden {
			t.Errorf("a user who is no admin got %d at %q", status, path)
		}
	}
	_, shown := t.approvals(b, ida, waiting["key:ann"], "")
	t.expect("the arguments", string(shown.Get("arguments")), `{"path":"ann's"}`)
	t.approvals(b, ida, waiting["key:ann"]+"/decide", `{"approve":true}`)
	t.expect("Ann's result", anns.Wait().Text(), `{"path":"ann's"}`)
	t.approvals(b, joe, waiting["key:bob"]+"/decide", `{"approve":false,"reason":"not today"}`)
	refused(bobs, "not today")
	b.Await(t, "log who decided", func() bool {
		var outcomes string
		for _, call := range t.logged() {
			outcomes += call.Get("user").Text() + " " + call.Get("approval").Text() + " " + call.Get("decided_by").Text() + ";"
		}
		return strings.Contains(outcomes, "key:ann approved key:ida;") && strings.Contains(outcomes, "key:bob denied key:joe;")
	})

	// Opposite decisions at both replicas at once: one counts, and the call follows it.
	contested := wipe(b, modern, ann, "contested")
	decide := t.awaitWaiting(a, ida, 1)["key:ann"] + "/decide"
	var yes, no int
	var group sync.WaitGroup
	group.Go(func() { yes, _ = t.approvals(a, ida, decide, `{"approve":true}`) })
	group.Go(func() { no, _ = t.approvals(b, joe, decide, `{"approve":false}`) })
	group.Wait()
	contested.Wait()
	if min(yes, no) != http.StatusOK || max(yes, no) != http.StatusConflict || s.Mentions("contested") != (yes == http.StatusOK) {
		t.Errorf("approving got %d and denying %d; the call ran: %v", yes, no, s.Mentions("contested"))
	}

	// No call begins to wait while the database is away, and one that waits sits a short outage out.
	patient := wipe(b, legacy, ann, "patient")
	decide = t.awaitWaiting(a, ida, 1)["key:ann"] + "/decide"
	t.db.Stop(t)
	refused(wipe(b, modern, ann, "unstored"), "store, which is failing")
	t.db.Start(t)
	b.Await(t, "take the decision", func() bool {
		status, _ := t.approvals(b, ida, decide, `{"approve":true}`)
		return status != http.StatusInternalServerError
	})
	t.succeeds(patient.Wait())

	wipe(a, modern, bob, "orphan")
	orphan := t.awaitWaiting(b, ida, 1)["key:bob"]
	t.kill(a)
	t.awaitWaiting(b, ida, 0)
	_, ended := t.approvals(b, ida, orphan, "")
	t.expect("a killed replica's call", ended.Get("state").Text(), "abandoned")
	for _, path := range []string{"bob's", "unstored", "orphan"} {
		if s.Mentions(path) {
			t.Errorf("the call for %q ran", path)
		}
	}
}
