package team_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// A gate is the tool "hold", which reports progress if asked and answers once it is opened.
type gate struct{ arrived, open chan struct{} }

func addGate(s *fixture.Server) gate {
	g := gate{make(chan struct{}, 16), make(chan struct{})}
	s.Tool("hold", func(q *fixture.Request) {
		q.Progress(1)
		g.arrived <- struct{}{}
		select {
		case <-g.open:
			q.ReplyText(sender(q))
		case <-q.Done():
		}
	})
	return g
}

func (t *team) hold(g gate, c *rawclient.Client, params rpc.JSON) *rawclient.Call {
	call := c.Start("tools/call", params)
	receive(t, g.arrived)
	return call
}

func (t *team) signal(r *replica, signal os.Signal) {
	process, err := os.FindProcess(r.PID)
	t.must(err)
	t.must(process.Signal(signal))
}

func TestAKillFailsOnlyItsOpenCalls(test *testing.T) {
	s := newServer(modern)
	g := addGate(s)
	t := newTeam(test, map[string]*fixture.Server{"s": s})
	a, b := t.pair()
	plain, streaming := rawclient.ToolParams("s-hold", "{}"), t.sessionVia(b, a)
	lost := []*rawclient.Call{t.hold(g, t.sessionVia(b, a), plain), t.hold(g, streaming, plain.WithMeta("progressToken", "1"))}
	b.Await(t, "relay the progress", func() bool { return len(streaming.Received("notifications/progress")) > 0 })
	kept := []*rawclient.Call{t.hold(g, t.connect(b.URL, legacy), plain), t.hold(g, t.connect(b.URL, modern), plain)}
	survivor := t.connect(b.URL, legacy)
	t.hold(g, t.dial(a.URL, legacy, http.Header{"Mcp-Session-Id": {survivor.SessionID()}}), plain)

	t.kill(a)
	for _, call := range lost {
		if reply := call.Wait(); reply.ID != call.Request.ID || reply.Error.Get("code") != "-32603" || !reply.Error.Contains("has stopped") {
			t.Errorf("a call of the dead replica got %s", reply.Raw)
		}
	}
	close(g.open)
	for _, call := range kept {
		t.expect("a call of the other", call.Wait().Text(), "b")
	}
	t.expect("a session that only passed through it", survivor.CallTool("s-who", "{}").Text(), "b")
}

func TestAReplicaThatShutsDownFailsNoCall(test *testing.T) {
	s := newServer(modern)
	g := addGate(s)
	t := newTeam(test, map[string]*fixture.Server{"s": s})
	a, b := t.pair()
	params, idle := rawclient.ToolParams("s-hold", "{}"), t.sessionVia(b, a)
	own, forwarded := t.hold(g, t.sessionVia(b, a), params), t.hold(g, t.sessionVia(a, b), params)
	t.signal(a, syscall.SIGTERM)
	a.Await(t, "drain", func() bool {
		_, body := get(http.DefaultClient, a.origin()+"/readyz")
		return body.Get("status").Text() == "draining"
	})
	for _, revision := range []string{legacy, modern} {
		t.expect("a new client", t.connect(a.URL, revision).CallTool("s-who", "{}").Text(), "b")
	}
	refused := idle.Start("tools/call", rawclient.ToolParams("s-who", "{}"))
	if refused.Wait(); refused.Status() != http.StatusNotFound {
		t.Errorf("its session got %d", refused.Status())
	}
	close(g.open)
	t.expect("the open calls", own.Wait().Text()+forwarded.Wait().Text(), "ab")
	a.Await(t, "end", func() bool { status, _ := get(http.DefaultClient, a.origin()+"/healthz"); return status == 0 })
}

// An outcome is a line of steady_client.js.
type outcome struct{ ID, Began, Ended, Error, Revision string }

type steadyClient struct {
	*testenv.Server
	stdin  io.WriteCloser
	stdout testenv.Buffer
}

func (t *team) startSteady(version, url string) *steadyClient {
	c, cmd := &steadyClient{}, exec.Command(testenv.Node(t), testenv.Peer("steady_client.js"), version, url)
	stdin, err := cmd.StdinPipe()
	t.must(err)
	c.stdin, cmd.Stdout = stdin, &c.stdout
	c.Server = testenv.Launch(t, cmd)
	return c
}

// pass returns once each client has made many calls in a new phase.
func (t *team) pass(phase string, calls int, clients ...*steadyClient) {
	for _, c := range clients {
		_, err := fmt.Fprintln(c.stdin, phase)
		t.must(err)
	}
	for _, c := range clients {
		c.Await(t, "make calls "+phase, func() bool { return strings.Count(c.stdout.String(), `"began":"`+phase) >= calls })
	}
}

func TestRealClientsCarryOnAfterAKill(test *testing.T) {
	var runs sync.Map // by id, the replica that ran it
	s := fixture.New(modern).Tool("work", func(q *fixture.Request) {
		if _, again := runs.LoadOrStore(q.Arg("id").Text(), sender(q)); again {
			test.Errorf("%s ran twice", q.Arg("id"))
		}
		time.Sleep(30 * time.Millisecond) // so that calls are open at any moment
		q.ReplyText(q.Arg("id").Text())
	})
	t := newTeam(test, map[string]*fixture.Server{"s": s})
	a, b := t.pair()
	url := t.balance(a, b) + "/mcp"
	clients := []*steadyClient{t.startSteady("1", url), t.startSteady("2", url)}
	t.pass("before", 100, clients...)
	t.pass("during", 20, clients...)
	var victim *replica // one that holds a session, so that some client must start anew
	for _, r := range []*replica{b, a} {
		if _, body := get(http.DefaultClient, r.origin()+"/healthz"); body.Get("sessions") != "0" {
			victim = r
		}
	}
	t.kill(victim)
	t.pass("after", 100, clients...)
	for _, c := range clients {
		t.must(c.stdin.Close())
		c.Await(t, "end every call", func() bool { return strings.Contains(c.Stderr(), "done") })
	}

	for i, c := range clients {
		all := decodeLines[outcome](t, c.stdout.String())
		failed := slices.DeleteFunc(slices.Clone(all), func(o outcome) bool { return o.Error == "" })
		t.Logf("%s: %d calls, of which these failed: %.90q", all[0].Revision, len(all), failed)
		t.expect("the revision", all[0].Revision, []string{legacy, modern}[i])
		if slices.ContainsFunc(failed, func(o outcome) bool {
			openAtTheKill := o.Ended != "before" && o.Began != "after"
			return !openAtTheKill || strings.Contains(o.Error, "timed out") || strings.Contains(o.Error, "wrong result")
		}) {
			t.Errorf("more failed than the calls that were open: %q", failed)
		}
		if !slices.ContainsFunc(all, func(o outcome) bool { ran, _ := runs.Load(o.ID); return ran == victim.name }) {
			t.Errorf("the killed replica never served %s", all[0].Revision)
		}
	}
}

func TestCallsGoOnWhileTheDatabaseIsAway(test *testing.T) {
	const each = 150
	t := newTeam(test, map[string]*fixture.Server{"s": newServer(modern)})
	a, b := t.pair()
	clients, made := []*rawclient.Client{t.sessionVia(b, a), t.connect(b.URL, modern)}, 0
	call := func() {
		for range each {
			for _, c := range clients {
				made++
				t.succeeds(c.CallTool("s-echo", rpc.F(`{"n":%d}`, made)))
			}
		}
	}
	call()
	t.db.Stop(t)
	call()
	late := t.launch("c")
	for _, r := range []*replica{a, b} {
		r.Await(t, "notice", func() bool { return strings.Contains(r.Stderr(), "kept in memory") })
		t.awaitReady(r)
	}
	_, body := get(http.DefaultClient, late.origin()+"/readyz")
	t.expect("a replica that starts meanwhile", body.Get("status").Text(), "joining")
	t.db.Start(t)
	call()
	t.awaitReady(late)
	t.must(a.Stop(t))
	t.must(b.Stop(t))
	logged, distinct := t.logged(), map[rpc.JSON]bool{}
	for _, call := range logged {
		distinct[call.Get("arguments")] = true
	}
	if len(logged) != made || len(distinct) != made {
		t.Errorf("%d calls were made and %d logged, %d different", made, len(logged), len(distinct))
	}
	if stats := t.run("stats", "--json"); !strings.Contains(strings.ReplaceAll(stats, " ", ""), fmt.Sprintf(`"calls":%d`, made)) {
		t.Errorf("the stats do not count %d calls: %s", made, stats)
	}
}
