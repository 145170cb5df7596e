package gateway_test

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func sayPID(q *fixture.Request) { q.ReplyText(strconv.Itoa(q.Session.PID)) }

func pidFor(t *testing.T, c *rawclient.Client) string {
	t.Helper()
	reply := c.CallTool("s-pid", "{}")
	succeeds(t, reply)
	return reply.Text()
}

func awaitExit(t *testing.T, s *fixture.Server, pid string) {
	t.Helper()
	eventually(t, "process "+pid+" has ended", func() bool {
		for _, session := range s.Live() {
			if strconv.Itoa(session.PID) == pid {
				return false
			}
		}
		return true
	})
}

func TestServerSeesNothingOfAnother(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		a := r.add("a", legacyHTTP, "headers: {X-Key: key-of-a}")
		b := r.add("b", legacyHTTP)
		c := r.connect(legacyHTTP)
		succeeds(t, c.CallTool("a-echo", `{"note":"for a only"}`))
		echoes(t, c, "b-echo")
		equal(t, "a's header", lastCall(t, a).Header.Get("X-Key"), "key-of-a")
		equal(t, "b's header", lastCall(t, b).Header.Get("X-Key"), "")
		equal(t, "b saw a's call", b.Mentions("for a only"), false)
	})
}

func TestClientSeesNothingOfAnother(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.add("s", legacyStdio).Tool("chat", chatty)
		held := addGate(s, "hold")
		ann, bob := r.connect(legacyHTTP), r.connect(legacyHTTP)
		succeeds(t, bob.Request("logging/setLevel", `{"level":"debug"}`))
		callLogged(t, ann, "debug")

		call := bob.StartAs("77", "tools/call", rawclient.ToolParams("s-hold", "{}"))
		request := held.Next(t)
		callLogged(t, ann, "debug") // now the messages could be either's
		ann.Notify("notifications/cancelled", `{"requestId":77}`)
		echoes(t, ann, "s-echo")
		request.ReplyText("for bob")
		equal(t, "bob's call", call.Wait().Text(), "for bob")
		equal(t, "logs that bob got", logLevels(bob), "")
		equal(t, "ann saw bob's result", ann.Mentions("for bob"), false)
	})
}

func TestSessionInstances(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.add("s", legacyStdio, "instances: session").Tool("pid", sayPID).Tool("ask", askName)
		held := addGate(s, "hold")
		ann, bob := r.connect(legacyHTTP), r.connectAs(legacyHTTP, person(legacy, "bob"))
		anns, bobs := pidFor(t, ann), pidFor(t, bob)
		equal(t, "two sessions share a process", anns == bobs, false)
		equal(t, "ann's process", pidFor(t, ann), anns)

		startCall(bob, "s-hold")
		equal(t, "roots outside a call", held.Next(t).Session.Ask(roots, "").Result, answer(roots, "bob"))
		equal(t, "answer", ann.CallTool("s-ask", "{}").Text(), string(answer(elicitation, "ann")))
		ann.Close()
		awaitExit(t, s, anns)
		equal(t, "bob's process", pidFor(t, bob), bobs)

		stateless := r.connectAs(modernHTTP, person(modern, "cyd"))
		first := pidFor(t, stateless)
		equal(t, "two modern requests share a process", first == pidFor(t, stateless), false)
		awaitExit(t, s, first)
		equal(t, "a modern client's answer", stateless.CallTool("s-ask", "{}").Text(), string(answer(elicitation, "cyd")))
	})
}

func TestFault4_2_SessionsShareOneProcess(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.add("s", legacyStdio)
		for range 200 {
			c := r.connectAs(legacyHTTP, rawclient.Options{Unrecorded: true})
			echoes(t, c, "s-echo")
			c.Vanish()
		}
		equal(t, "processes", len(s.Sessions()), 1)
	})
}

func TestFault4_2_IdleSessionsExpire(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("limits: {session_idle: 1500ms}")
		s := r.add("s", legacyStdio, "instances: session").Tool("pid", sayPID)
		held := addGate(s, "hold")
		busy := r.connect(legacyHTTP)
		call := startCall(busy, "s-hold")
		request := held.Next(t)

		idle := r.connect(legacyHTTP)
		pid := pidFor(t, idle)
		idle.Vanish()
		awaitExit(t, s, pid)
		status, _ := r.fetch(http.MethodPost, r.url("/mcp"), http.Header{"Mcp-Session-Id": {idle.SessionID()}}, ping)
		equal(t, "an expired session's status", status, http.StatusNotFound)
		request.ReplyText("still here")
		equal(t, "a session with a call open", call.Wait().Text(), "still here")
	})
}

func TestFault4_2_SessionsHaveACap(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("limits: {sessions: 2}")
		r.add("s", legacyStdio)
		first, second := r.connect(legacyHTTP), r.connect(legacySSE)
		status, body := r.fetch(http.MethodPost, r.url("/mcp"), nil, initialize)
		overLimit(t, status, body)
		echoes(t, second, "s-echo")
		first.Close()
		echoes(t, r.connect(legacyHTTP), "s-echo")
	})
}

func TestFault4_2_ProcessesHaveACap(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("limits: {processes: 2}")
		s := r.add("s", legacyStdio, "instances: session").Tool("pid", sayPID)
		first := r.connect(legacyHTTP)
		pid := pidFor(t, first)
		pidFor(t, r.connect(legacyHTTP))
		third := r.connect(legacyHTTP)
		reply := third.CallTool("s-pid", "{}")
		fails(t, reply)
		equal(t, "the refusal names the limit", reply.Raw.Contains("processes"), true)
		first.Close()
		awaitExit(t, s, pid)
		eventually(t, "there is room again", func() bool { return succeeded(third.CallTool("s-pid", "{}")) })
	})
}
