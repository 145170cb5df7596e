package gateway_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

func TestStrayRepliesFromAServerAreDropped(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP, modernHTTP}, func(t *testing.T, r *rig, back peer) {
		r.add("s", back).Tool("babble", func(q *fixture.Request) {
			q.Send(rpc.Result("999999", `{"content":[{"type":"text","text":"stray"}]}`))
			fixture.Echo(q)
			q.ReplyText("stray")
		})
		c := r.connect(legacyStdio)
		echoes(t, c, "s-babble")
		echoes(t, c, "s-echo")
		equal(t, "a stray reply was relayed", c.Mentions("stray") || c.Strays() > 0, false)
	})
}

func TestPrettyPrintedJSONReplyStaysOneLineOnStdio(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := fixture.New(legacy)
		s.Intercept = func(w http.ResponseWriter, _ *http.Request, body rpc.JSON) bool {
			if body.Get("method") != `"tools/call"` {
				return false
			}
			fixture.Refuse(w, http.StatusOK, rpc.Result(body.Get("id"), "{\r\n \"content\": [\n  {\"type\": \"text\",\r\"text\": \"a\\nb\"}\n ]\n}"))
			return true
		}
		r.attach("s", s, overHTTP)
		for _, front := range []peer{legacySSE, modernStdio} {
			equal(t, front.String(), r.connect(front).CallTool("s-echo", "{}").Text(), "a\nb")
		}
	})
}

func TestClosedStreamIsResumed(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var id atomic.Value
		s := fixture.New(legacy)
		s.Intercept = func(w http.ResponseWriter, request *http.Request, body rpc.JSON) bool {
			w.Header().Set("Content-Type", "text/event-stream")
			switch {
			case body.Get("method") == `"tools/call"`:
				equal(t, "calls before this one", id.Swap(body.Get("id")), nil)
				fmt.Fprint(w, "id: e1\nretry: 10\ndata:\n\n")
			case request.Header.Get("Last-Event-ID") == "e1":
				fmt.Fprintf(w, "id: e2\ndata: %s\n\n", rpc.Result(id.Load().(rpc.JSON), `{"content":[{"type":"text","text":"resumed"}]}`))
			default:
				return false
			}
			return true
		}
		r.attach("s", s, overHTTP)
		equal(t, "text", r.connect(legacyStdio).CallTool("s-echo", "{}").Text(), "resumed")
	})
}

func TestLostEventStreamIsReopened(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		held := addGate(r.add("remote", legacySSE), "hold")
		c := r.connect(legacyStdio)
		call := startCall(c, "remote-hold")
		held.Next(t).Session.Forget()
		toolError(t, call.Wait(), "remote")
		eventually(t, "the server is back", func() bool { return succeeded(c.CallTool("remote-echo", "{}")) })
	})
}

// silent describes a client whose person never answers.
func silent(t *testing.T) rawclient.Options {
	options := person(legacy, "ann")
	options.Answer = func(method string, _ rpc.JSON) rpc.JSON {
		<-t.Context().Done()
		return answer(method, "ann")
	}
	return options
}

func TestQuestionIsWithdrawn(t *testing.T) {
	t.Parallel()
	causes := map[string]func(q *fixture.Request){
		"by the server": func(q *fixture.Request) { q.Notify("notifications/cancelled", `{"requestId":"mine"}`) },
		"by a crash":    func(q *fixture.Request) { q.Session.Exit(1) },
	}
	for name, withdraw := range causes {
		t.Run(name, func(t *testing.T) {
			each(t, []peer{legacyStdio, legacyHTTP}, func(t *testing.T, r *rig, front peer) {
				held := addGate(r.add("s", legacyStdio), "hold")
				c := r.connectAs(front, silent(t))
				startCall(c, "s-hold")
				request := held.Next(t)
				request.Send(rpc.Request(`"mine"`, elicitation, elicitationParams))
				question := awaitMessage(t, &c.Transcript, elicitation)
				withdraw(request)
				equal(t, "id", awaitMessage(t, &c.Transcript, "notifications/cancelled").Params.Get("requestId"), question.ID)
			})
		})
	}
}

func TestClientCannotAnswerAnothersQuestion(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.add("s", legacyStdio).Tool("ask", askName)
		ann, bob := r.connectAs(legacyHTTP, silent(t)), r.connect(legacyHTTP)
		call := startCall(ann, "s-ask")
		question := awaitMessage(t, &ann.Transcript, elicitation)
		bob.Send(rpc.Result(question.ID, answer(elicitation, "bob")))
		ann.Send(rpc.Result(question.ID, answer(elicitation, "ann")))
		equal(t, "answer", call.Wait().Text(), string(answer(elicitation, "ann")))
		equal(t, "the server heard from bob", s.Mentions("bob"), false)
	})
}

func TestNewerQuestionsAreRefusedForOlderClients(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio}, func(t *testing.T, r *rig, back peer) {
		r.add("s", back).
			Tool("tools", fixture.Asks(sampling, samplingParams.With("tools", `[{"name":"t","inputSchema":{"type":"object"}}]`))).
			Tool("multi", fixture.Asks(elicitation, `{"message":"Pick","requestedSchema":{"type":"object","properties":`+
				`{"c":{"type":"array","items":{"type":"string","enum":["a","b"]}}}}}`))
		c := r.connect(newPeer(rpc.Jun2025, overHTTP))
		refused(t, c.CallTool("s-tools", "{}"))
		refused(t, c.CallTool("s-multi", "{}"))
	})
}
