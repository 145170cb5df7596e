package gateway_test

import (
	"net/http"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func TestFault6_1_NothingOfOneUserServesAnother(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set(keysOnly)
		s := r.add("s", legacyStdio, "instances: shared").Tool("ask", askName).Handle("resources/read", fixture.Returns(`{"contents":[]}`)).
			Tool("link", fixture.Returns(`{"content":[{"type":"resource_link","uri":"note://1","name":"n"}]}`))
		r.addModernTasks("tasks", overStdio)
		annsKey, bobsKey := r.newKey("ann"), r.newKey("bob")

		ann := r.connectAs(legacyHTTP, signedIn(legacyHTTP, "ann", annsKey))
		borrowed := bearer(bobsKey)
		borrowed.Set("Mcp-Session-Id", ann.SessionID())
		for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
			status, _ := r.fetch(method, r.url("/mcp"), borrowed, ping)
			equal(t, method+" in another's session", status, http.StatusNotFound)
		}
		echoes(t, ann, "s-echo")

		stateless := func(name, key string) *rawclient.Client {
			options := signedIn(modernHTTP, name, key)
			options.Capabilities = options.Capabilities.With("extensions", `{"`+tasksExtension+`":{}}`)
			return r.connectAs(modernHTTP, options)
		}
		ann, bob := stateless("ann", annsKey), stateless("bob", bobsKey)
		params := rawclient.ToolParams("s-ask", "{}")
		question := ann.Start("tools/call", params).Wait()
		failsWith(t, bob.Request("tools/call", bob.Retry(params, question)), -32602)
		equal(t, "ann's own answer", ann.Request("tools/call", ann.Retry(params, question)).Text(), string(answer(elicitation, "ann")))

		about := rpc.F(`{"taskId":%s}`, succeeds(t, ann.CallTool("tasks-job", "{}")).Get("taskId"))
		for _, method := range []string{"tasks/get", "tasks/cancel"} {
			failsWith(t, bob.Request(method, about), -32602)
			succeeds(t, ann.Request(method, about))
		}

		succeeds(t, ann.CallTool("s-link", "{}"))
		fails(t, bob.Request("resources/read", `{"uri":"note://1"}`))
		succeeds(t, ann.Request("resources/read", `{"uri":"note://1"}`))
		equal(t, "reads relayed", len(s.Received("resources/read")), 1)
	})
}

func TestFault6_1_EachUserListsTheirOwn(t *testing.T) {
	each(t, []peer{legacyHTTP, modernHTTP}, func(t *testing.T, r *rig, p peer) {
		r.set(keysOnly)
		s := fixture.New(p.Revision).Handle("tools/call", sayName).Handle("tools/list", func(q *fixture.Request) {
			q.Reply(rpc.F(`{"tools":[{"name":"of_%s","inputSchema":{"type":"object"}}]}`, q.Header.Get("X-User")))
		})
		s.Intercept = func(w http.ResponseWriter, request *http.Request, _ rpc.JSON) bool {
			if request.Header.Get("X-User") == "" {
				w.WriteHeader(http.StatusForbidden)
			}
			return request.Header.Get("X-User") == ""
		}
		r.attach("s", s, overHTTP, "headers: {X-User: {from: claim.sub}}")
		ann, bob := r.user(p, "ann"), r.dial(modernHTTP, signedIn(modernHTTP, "bob", r.newKey("bob")))
		equal(t, "ann's tools", toolNames(t, ann), "s-of_ann")
		equal(t, "bob's call, before any list", bob.CallTool("s-of_bob", "{}").Text(), "of_bob")
		equal(t, "bob's tools", toolNames(t, bob), "s-of_bob")
		failsWith(t, bob.CallTool("s-of_ann", "{}"), -32602)
	})
}

func TestUserInstancesAreBoundedAndFollowReloads(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set(keysOnly + "\nlimits: {processes: 2}")
		s := r.add("s", legacyStdio, "env: {A: before}").Tool("pid", sayPID).SetList("resources/list", `{"uri":"note://1","name":"n"}`)
		ann, bob, cyd := r.user(legacyHTTP, "ann"), r.user(modernHTTP, "bob"), r.user(legacyHTTP, "cyd")
		equal(t, "tools", toolNames(t, cyd), "s-echo s-pid")
		equal(t, "processes before any call", len(s.Sessions()), 1)
		anns, bobs := pidFor(t, ann), pidFor(t, bob)
		equal(t, "two users share a process", anns == bobs, false)
		equal(t, "bob's next request", pidFor(t, bob), bobs)
		equal(t, "ann's other client", pidFor(t, r.connectAs(modernHTTP, rawclient.Options{Header: ann.Header})), anns)
		toolError(t, cyd.CallTool("s-pid", "{}"), "limits.processes")

		succeeds(t, ann.Request("resources/subscribe", `{"uri":"note://1"}`))
		r.edit("A: before", "A: after")
		awaitExit(t, s, anns)
		awaitExit(t, s, bobs)
		equal(t, "bob's new process", pidFor(t, bob) == pidFor(t, ann), false)
		announce(t, s, "notifications/resources/updated", `{"uri":"note://1"}`)
		awaitMessage(t, &ann.Transcript, "notifications/resources/updated")
		equal(t, "cyd heard of it", cyd.Mentions("resources/updated"), false)
	})
}

func TestUserInstancesStopWhenIdle(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set(keysOnly + "\nlimits: {user_idle: 300ms}")
		s := r.add("s", legacyStdio).Tool("pid", sayPID)
		held := addGate(s, "hold")
		busy, idle := r.user(legacyHTTP, "ann"), r.user(legacyHTTP, "bob")
		call := startCall(busy, "s-hold")
		request := held.Next(t)
		first := pidFor(t, idle)
		awaitExit(t, s, first)
		equal(t, "the next call's process is the same", pidFor(t, idle) == first, false)
		request.ReplyText("still here")
		equal(t, "a call that was open", call.Wait().Text(), "still here")
	})
}
