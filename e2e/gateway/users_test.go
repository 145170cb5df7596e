package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

// witness is a tool that says all it knows of a call, and asks the caller's name in one call of five.
type witness struct{ owners sync.Map } // *fixture.Session → the first user seen in it

func (w *witness) tell(q *fixture.Request) {
	user, n, answered := q.Arg("user").Text(), string(q.Arg("n")), "-"
	owner, _ := w.owners.LoadOrStore(q.Session, user)
	if strings.HasSuffix(n, "0") || strings.HasSuffix(n, "5") {
		reply, ok := q.Ask(elicitation, rpc.F(`{"message":%q,"requestedSchema":%s}`, user, elicitationParams.Get("requestedSchema")))
		if !ok {
			return
		}
		answered = reply.Result.Get("content", "name").Text()
	}
	q.ReplyText(fmt.Sprint(n, " ", user, " ", owner, " ", answered, " ", q.Header.Get("X-User"), " ", q.Header.Get("Authorization")))
}

func TestTwoUsersCallAtOnceAndNothingCrosses(t *testing.T) {
	const calls = 10000
	r, w := newRig(t), new(witness)
	p := r.withProvider()
	// A legacy program's question names no call, so only one of a user's clients calls it.
	lanes := []struct {
		server      string
		front, back peer
	}{{"a", legacyHTTP, legacyStdio}, {"b", modernHTTP, legacyHTTP}, {"c", legacySSE, modernHTTP}, {"d", modernHTTP, modernStdio}, {"b", legacyHTTP, legacyHTTP}}
	for _, lane := range lanes[:4] {
		s := fixture.New(lane.back.revision).Define(whoTool, w.tell)
		if lane.back.transport == overStdio {
			r.server(lane.server, commandKeys(s.Command(t)...), fromSub)
		} else {
			r.server(lane.server, "url: "+s.URL(t), fromSub, "headers: {X-User: {from: claim.sub}}")
		}
	}
	var all sync.WaitGroup
	var questions atomic.Int64
	var starts []func()
	for _, user := range []string{"alice", "bob"} {
		token := p.Token(t, user, audience)
		for _, lane := range lanes {
			options := signedIn(lane.front, user, token)
			options.Unrecorded, options.Answer = true, func(method string, params rpc.JSON) rpc.JSON {
				if questions.Add(1); params.Get("message").Text() != user {
					return answer(method, user+", who was asked "+string(params)) // the call's result shows it
				}
				return answer(method, user)
			}
			c := r.connectAs(lane.front, options)
			starts = append(starts, func() {
				for n := range calls / len(lanes) / 2 {
					answered, header := "-", user
					if n%5 == 0 {
						answered = user
					}
					if lane.back.transport == overStdio {
						header = ""
					}
					want := fmt.Sprint(n, " ", user, " ", user, " ", answered, " ", header, " ")
					if reply := c.CallTool(lane.server+"-who", rpc.F(`{"user":"mallory","n":%d}`, n)); reply.Text() != want {
						t.Errorf("%v: got %s, want %q", lane, reply, want)
						return
					}
				}
			})
		}
	}
	for _, start := range starts {
		all.Go(start)
	}
	all.Wait()
	equal(t, "questions", questions.Load(), calls/5)
	for _, user := range []string{"alice", "bob"} {
		r.awaitCalls(calls/2, "--user", user+"@example.com", "--status", "ok")
	}
}

func TestFault6_1_NothingOfOneUserServesAnother(t *testing.T) {
	r := newRig(t)
	r.set(keysOnly)
	s := r.add("s", legacyStdio, "instances: shared").Tool("ask", askName).Handle("resources/read", fixture.Returns(`{"contents":[]}`)).
		Tool("link", fixture.Returns(`{"content":[{"type":"resource_link","uri":"note://1","name":"n"}]}`))
	r.addModernTasks("tasks", overStdio)
	annsKey, bobsKey := r.newKey("ann"), r.newKey("bob")

	ann := r.connectAs(legacyHTTP, signedIn(legacyHTTP, "ann", annsKey))
	borrowed := bearer(bobsKey)
	borrowed.Set("Mcp-Session-Id", ann.SessionID())
	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		status, _ := fetch(t, method, r.url("/mcp"), borrowed, ping)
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
}

func TestFault6_1_EachUserListsTheirOwn(t *testing.T) {
	each(t, []peer{legacyHTTP, modernHTTP}, func(t *testing.T, r *rig, p peer) {
		r.set(keysOnly)
		s := fixture.New(p.revision).Handle("tools/call", sayName).Handle("tools/list", func(q *fixture.Request) {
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
	r := newRig(t)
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
}

func TestUserInstancesStopWhenIdle(t *testing.T) {
	r := newRig(t)
	r.set(keysOnly + "\nlimits: {user_idle: 300ms}")
	s := r.add("s", legacyStdio).Tool("pid", sayPID)
	held := addGate(s, "hold")
	busy, idle := r.user(legacyHTTP, "ann"), r.user(legacyHTTP, "bob")
	call := startCall(busy, "s-hold")
	request := held.next(t)
	first := pidFor(t, idle)
	awaitExit(t, s, first)
	equal(t, "the next call's process is the same", pidFor(t, idle) == first, false)
	request.ReplyText("still here")
	equal(t, "a call that was open", call.Wait().Text(), "still here")
}
