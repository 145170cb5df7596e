package gateway_test

import (
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func TestVanishedClientWithOpenQuestionExpires(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("limits: {session_idle: 1500ms}")
		s := r.add("s", legacyStdio, "instances: session").Tool("pid", sayPID).Tool("ask", askName)
		options, never := person(legacy, "ann"), make(chan struct{})
		defer close(never)
		options.Answer = func(method string, _ rpc.JSON) rpc.JSON { <-never; return answer(method, "ann") }
		c := r.connectAs(legacyHTTP, options)
		pid := pidFor(t, c)
		call := startCall(c, "s-ask")
		awaitMessage(t, &c.Transcript, elicitation)
		call.HangUp()
		c.Vanish()
		awaitExit(t, s, pid)
	})
}

func TestExitingProcessHandsOnItsSlot(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("limits: {processes: 1}")
		r.add("s", legacyStdio, "instances: session")
		for range 4 {
			c := r.connect(legacyHTTP)
			echoes(t, c, "s-echo")
			c.Close()
		}
	})
}

func TestModernCallKeepsItsOwnProcess(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		pids := make(chan int, 2)
		r.add("s", modernStdio, "instances: session").Tool("ask", func(q *fixture.Request) {
			pids <- q.Session.PID
			askName(q)
		})
		succeeds(t, r.connect(modernHTTP).CallTool("s-ask", "{}"))
		equal(t, "the process of the second round", <-pids, <-pids)
	})
}

// A task would outlive the process of its request, and its questions about roots would pass unchecked.
func TestTaskIsRunWhereItCannotBeRelayed(t *testing.T) {
	for _, key := range []string{"instances: session", "roots: [/srv]"} {
		runInBubble(t, key, func(t *testing.T, r *rig) {
			r.addModernTasks("s", overStdio)
			r.servers[0] = strings.TrimSuffix(r.servers[0], "}\n") + ", " + key + "}\n"
			c := r.connectAs(modernHTTP, rawclient.Options{Capabilities: `{"extensions":{"` + tasksExtension + `":{}}}`})
			equal(t, "result", c.CallTool("s-job", "{}").Text(), "s")
		})
	}
}

func TestPipelinedCallsKeepTheirOrder(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio}, func(t *testing.T, r *rig, p peer) {
		s := r.add("s", p)
		c := r.connect(p)
		var calls []*rawclient.Call
		var sent, got []string
		for i := range 300 {
			sent = append(sent, strconv.Itoa(i))
			calls = append(calls, c.Start("tools/call", rawclient.ToolParams("s-echo", rpc.F(`{"n":%d}`, i))))
		}
		for _, call := range calls {
			succeeds(t, call.Wait())
		}
		for _, call := range s.Received("tools/call") {
			got = append(got, string(call.Params.Get("arguments", "n")))
		}
		equal(t, "order", strings.Join(got, " "), strings.Join(sent, " "))
	})
}

func TestPingAndEndOfInputDoNotWaitForInitialize(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.listWait("10m")
		r.add("s", legacyStdio, "protocol: legacy").Handle("initialize", fixture.Hang)
		c := r.dial(legacyStdio, rawclient.Options{})
		c.Send(initialize)
		if !succeeded(c.StartAs(`"p"`, "ping", "").Wait()) {
			t.Fatal("the ping got no answer")
		}

		stdout, theirs := io.Pipe()
		r.serveStdio(io.NopCloser(strings.NewReader(string(initialize)+"\n")), theirs)
		out, err := io.ReadAll(stdout)
		check(t, err)
		equal(t, "initialize is answered after the end of input", strings.Contains(string(out), "serverInfo"), true)
	})
}

func TestWithheldLogStaysOutOfFailures(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		held := addGate(r.add("s", legacyStdio), "hold")
		ann, bob := r.connect(legacyHTTP), r.connect(legacyHTTP)
		startCall(ann, "s-hold")
		anns := held.Next(t)
		call := startCall(bob, "s-hold")
		held.Next(t)
		anns.Notify("notifications/message", `{"level":"info","data":"ann's diary"}`)
		anns.Session.Exit(1)
		toolError(t, call.Wait())
		equal(t, "bob saw ann's log", bob.Mentions("diary"), false)
	})
}

func TestHeaderMismatchFromAProcessIsNotRepeated(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.add("s", modernStdio).Tool("pay", func(q *fixture.Request) { q.Fail(-32020, "from further down") })
		fails(t, r.connect(legacyStdio).CallTool("s-pay", "{}"))
		equal(t, "calls", len(s.Received("tools/call")), 1)
	})
}

func TestServerThatAnnouncesOnEveryListIsReadLessAndLess(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.add("s", legacyStdio).Handle("tools/list", func(q *fixture.Request) {
			q.Notify("notifications/tools/list_changed", "")
			q.Default()
		})
		c := r.connect(legacyStdio)
		time.Sleep(2 * time.Second)
		echoes(t, c, "s-echo")
		before := len(s.Received("tools/list"))
		time.Sleep(time.Second)
		if more := len(s.Received("tools/list")) - before; more > 8 {
			t.Errorf("the list was read %d more times in a second", more)
		}
	})
}

func TestProfilesKeepTheirOwnRoutesToUnlistedURIs(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("profiles: {one: {servers: [a, c]}, two: {servers: [b, c]}}")
		for _, name := range []string{"a", "b", "c"} {
			r.add(name, legacyHTTP).
				Tool("link", fixture.Returns(`{"content":[{"type":"resource_link","uri":"memo://new","name":"new"}]}`)).
				Handle("resources/read", fixture.Returns(rpc.F(`{"contents":[{"uri":"memo://new","text":%q}]}`, name)))
		}
		clients := map[string]*rawclient.Client{}
		for server, profile := range map[string]string{"a": "one", "b": "two"} {
			c := r.connectTo("/mcp/"+profile, legacy)
			succeeds(t, c.CallTool(server+"-link", "{}"))
			clients[server] = c
		}
		for server, c := range clients {
			read := succeeds(t, c.Request("resources/read", `{"uri":"memo://new"}`))
			equal(t, "server", read.Get("contents", "0", "text").Text(), server)
		}
	})
}
