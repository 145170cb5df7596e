package gateway_test

import (
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

var askName = fixture.Asks(elicitation, elicitationParams)

func TestFault7_4_QuestionGoesToTheCaller(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP, legacySSE, modernStdio, modernHTTP}, func(t *testing.T, r *rig, back peer) {
		r.add("s", back).Tool("ask", askName)
		clients := map[string]*rawclient.Client{}
		for name, front := range map[string]peer{"ann": legacyHTTP, "bob": modernHTTP, "cyd": legacySSE} {
			clients[name] = r.connectAs(front, person(front.Revision, name))
		}
		for name, c := range clients {
			equal(t, "answer", c.CallTool("s-ask", "{}").Text(), string(answer(elicitation, name)))
		}
		equal(t, "questions to ann", len(clients["ann"].Received(elicitation)), 1)
		equal(t, "questions to cyd", len(clients["cyd"].Received(elicitation)), 1)
	})
}

func TestFault7_4_ClientThatCannotAnswer(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		r.add("s", back).Tool("elicit", askName).Tool("sample", fixture.Asks(sampling, samplingParams))
		c := r.connectAs(front, rawclient.Options{})
		refused(t, c.CallTool("s-elicit", "{}"))
		refused(t, c.CallTool("s-sample", "{}"))
		equal(t, "the client was asked", c.Mentions("Who are you") || c.Mentions("Peru"), false)
	})
}

func TestQuestionWithTwoCallsOpen(t *testing.T) {
	each(t, []peer{legacyStdio, legacySSE, legacyHTTP, modernStdio}, func(t *testing.T, r *rig, back peer) {
		s := r.add("s", back).Tool("ask", askName)
		held := addGate(s, "hold")
		ann, bob := r.connect(legacyHTTP), r.connectAs(legacyHTTP, person(legacy, "bob"))
		startCall(bob, "s-hold")
		held.Next(t)
		reply := ann.CallTool("s-ask", "{}")
		if back == legacyStdio || back == legacySSE { // nothing says whose question it is
			refused(t, reply)
			equal(t, "ann was asked", ann.Mentions("Who are you"), false)
		} else {
			equal(t, "answer", reply.Text(), string(answer(elicitation, "ann")))
		}
		equal(t, "bob was asked", bob.Mentions("Who are you"), false)
	})
}

func TestQuestionOfACancelledCallReachesNoOtherClient(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		held := addGate(r.add("s", legacyStdio), "hold")
		ann, bob := r.connect(legacyHTTP), r.connect(legacyHTTP)
		call := startCall(ann, "s-hold")
		request := held.Next(t)
		startCall(bob, "s-hold")
		held.Next(t)
		call.Cancel()
		eventually(t, "the call is cancelled", func() bool { return cancelled(request) })
		fails(t, request.Session.Ask(elicitation, elicitationParams))
		equal(t, "bob was asked", bob.Mentions("Who are you"), false)
	})
}

func TestQuestionOutsideAnyCall(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP}, func(t *testing.T, r *rig, front peer) {
		s := r.add("s", legacyStdio)
		c := r.connect(front)
		echoes(t, c, "s-echo")
		session := s.Live()[0]
		equal(t, "ping", session.Ask("ping", "").Result, "{}")
		own := front.Transport == overStdio // only then is the process this client's alone
		equal(t, "the server learnt the client's roots", session.Ask(roots, "").Raw.Contains("/home/ann"), own)
		equal(t, "the server got a sample", session.Ask(sampling, samplingParams).Result != "", own)
		if own {
			c.Notify("notifications/roots/list_changed", "")
			awaitMessage(t, &s.Transcript, "notifications/roots/list_changed")
		}
	})
}

func TestSeveralQuestionsInOneCall(t *testing.T) {
	each(t, []peer{legacyHTTP, modernHTTP, modernStdio}, func(t *testing.T, r *rig, front peer) {
		s := r.add("s", legacyStdio).Tool("ask", func(q *fixture.Request) {
			first, _ := q.Ask(elicitation, elicitationParams)
			second := make(chan rpc.Message)
			go func() { m, _ := q.Ask(roots, ""); second <- m }()
			third, _ := q.Ask(sampling, samplingParams)
			all := first.Result + (<-second).Result + third.Result
			q.Progress(1)
			q.ReplyText(string(all))
		})
		c := r.connect(front)
		reply := c.Request("tools/call", rawclient.ToolParams("s-ask", "{}").WithMeta("progressToken", `"p"`))
		equal(t, "answers", reply.Text(), string(answer(elicitation, "ann")+answer(roots, "ann")+answer(sampling, "ann")))
		equal(t, "progress after the answers", len(c.Received(progress)), 1)
		equal(t, "calls that ran", len(s.Received("tools/call")), 1)
	})
}

func TestQuestionsFromPromptsAndResources(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		asking := func(format string) fixture.Handler {
			return func(q *fixture.Request) {
				if m, ok := q.Ask(elicitation, elicitationParams); ok {
					q.Reply(rpc.F(format, m.Result.Get("content", "name").Text()))
				}
			}
		}
		r.add("s", back).SetList("prompts/list", `{"name":"p"}`).SetList("resources/list", `{"name":"r","uri":"test://r"}`).
			Handle("prompts/get", asking(`{"description":%q,"messages":[]}`)).
			Handle("resources/read", asking(`{"contents":[{"uri":"test://r","text":%q}]}`))
		c := r.connect(front)
		equal(t, "prompt", succeeds(t, c.Request("prompts/get", `{"name":"s-p"}`)).Get("description"), `"ann"`)
		equal(t, "resource", succeeds(t, c.Request("resources/read", `{"uri":"test://r"}`)).Get("contents", "0", "text"), `"ann"`)
	})
}

func TestParkedCallTakesOnlyItsOwnRetry(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.add("s", legacyStdio).Tool("ask", askName).Tool("other", askName)
		c := r.connect(modernHTTP)
		params := rawclient.ToolParams("s-ask", `{"amount":1}`)
		asked := c.Start("tools/call", params).Wait()
		equal(t, "result type", succeeds(t, asked).Get("resultType"), `"input_required"`)

		forged := params.With("requestState", rpc.Quote("x"+asked.Result.Get("requestState").Text()))
		for _, wrong := range []rpc.JSON{forged, rawclient.ToolParams("s-other", `{"amount":1}`), rawclient.ToolParams("s-ask", `{"amount":2}`)} {
			fails(t, c.Start("tools/call", c.Retry(wrong, asked)).Wait())
		}
		retry := c.Retry(params, asked)
		equal(t, "answer", c.Start("tools/call", retry).Wait().Text(), string(answer(elicitation, "ann")))
		fails(t, c.Start("tools/call", retry).Wait())
		equal(t, "calls that ran", len(s.Received("tools/call")), 1)
	})
}

func TestEndlessInputRequiredIsBounded(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.add("s", modernStdio).Tool("nag", fixture.Returns(`{"resultType":"input_required","inputRequests":{"r":{"method":"roots/list"}}}`))
		fails(t, r.connect(legacyStdio).CallTool("s-nag", "{}"))
	})
}

func TestTimeoutStopsWhileAPersonIsAsked(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		r.add("s", back, "timeout: 1500ms").Tool("ask", askName)
		slow := person(front.Revision, "ann")
		slow.Answer = func(method string, _ rpc.JSON) rpc.JSON {
			time.Sleep(2 * time.Second)
			return answer(method, "ann")
		}
		equal(t, "answer", r.connectAs(front, slow).CallTool("s-ask", "{}").Text(), string(answer(elicitation, "ann")))
	})
}

func TestURLElicitation(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		params := rpc.JSON(`{"mode":"url","message":"Sign in","url":"https://example.com/login"}`)
		if back.Revision == legacy {
			params = params.With("elicitationId", `"e1"`)
		}
		r.add("s", back).Tool("ask", fixture.Asks(elicitation, params))
		options := person(front.Revision, "ann")
		options.Answer = func(string, rpc.JSON) rpc.JSON { return `{"action":"accept"}` }
		c := r.connectAs(front, options)
		equal(t, "answer", c.CallTool("s-ask", "{}").Text(), `{"action":"accept"}`)
		equal(t, "the client got an elicitationId", c.Mentions("elicitationId"), front.Revision == legacy)
		refused(t, r.connect(newPeer(rpc.Jun2025, front.Transport)).CallTool("s-ask", "{}"))
	})
}

func TestURLElicitationErrorBecomesAQuestion(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.add("s", legacyStdio).Tool("locked", func(q *fixture.Request) {
			q.Send(rpc.F(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32042,"message":"sign in","data":{"elicitations":`+
				`[{"mode":"url","elicitationId":"e1","message":"Sign in","url":"https://example.com/login"}]}}}`, q.ID))
		})
		failsWith(t, r.connect(legacyHTTP).CallTool("s-locked", "{}"), -32042)
		result := succeeds(t, startCall(r.connect(modernHTTP), "s-locked").Wait())
		equal(t, "the URL is asked for", result.Get("inputRequests").Contains("https://example.com/login"), true)
	})
}

func TestAudioInSampling(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio}, func(t *testing.T, r *rig, back peer) {
		const audio = `{"type":"audio","data":"UklGRg==","mimeType":"audio/wav"}`
		r.add("s", back).Tool("hear", fixture.Asks(sampling, `{"messages":[{"role":"user","content":`+audio+`}],"maxTokens":9}`))
		for _, revision := range rpc.Revisions {
			c := r.connect(newPeer(revision, overHTTP))
			equal(t, revision+" answer", c.CallTool("s-hear", "{}").Text(), string(answer(sampling, "ann")))
			equal(t, revision+" got audio", c.Mentions(audio), revision >= rpc.Mar2025)
		}
	})
}

func TestConfiguredRootsNarrowTheClients(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		r.add("s", back, `roots: ["file:///home/ann/project"]`).Tool("roots", fixture.Asks(roots, ""))
		options := person(front.Revision, "ann")
		options.Answer = func(string, rpc.JSON) rpc.JSON {
			return `{"roots":[{"uri":"file:///home/ann"},{"uri":"file:///home/ann/project-secret"},{"uri":"file:///home/ann/project/../taxes"}]}`
		}
		told := rpc.JSON(r.connectAs(front, options).CallTool("s-roots", "{}").Text())
		equal(t, "roots", strings.Join(field(told.Get("roots"), "uri"), " "), "file:///home/ann/project")
	})
}

func TestAParkedCallEndsIfNoRetryComes(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.set("limits: {session_idle: 300ms}")
		calls := make(chan *fixture.Request, 1)
		r.add("s", legacyStdio).Tool("ask", func(q *fixture.Request) {
			calls <- q
			q.Ask(elicitation, elicitationParams)
			<-q.Done()
		})
		c := r.connect(modernHTTP)
		params := rawclient.ToolParams("s-ask", "{}")
		retry := c.Retry(params, c.Start("tools/call", params).Wait())
		call := <-calls
		eventually(t, "the server's call is cancelled", func() bool { return cancelled(call) })
		failsWith(t, c.Start("tools/call", retry).Wait(), -32602)
	})
}

// A server that is told of no roots falls back on the folders that it was started with.
func TestConfiguredRootsStandInWhereTheClientGivesNone(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.add("s", legacyStdio, `roots: ["file:///srv/notes"]`).Tool("roots", fixture.Asks(roots, ""))
		for _, given := range []rpc.JSON{`{"roots":[]}`, `{"roots":[{"uri":"file:///home/ann"}]}`} {
			options := person(legacy, "ann")
			options.Answer = func(string, rpc.JSON) rpc.JSON { return given }
			equal(t, "roots", r.connectAs(legacyHTTP, options).CallTool("s-roots", "{}").Text(), `{"roots":[{"uri":"file:///srv/notes"}]}`)
		}
	})
}

func TestACallCountsOnceHoweverManyQuestionsItAsks(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		r.set("rate_limits: {all: {calls: 2, per: 1h}}")
		r.add("s", back).Tool("ask", fixture.Asks(elicitation, elicitationParams))
		c := r.connect(front)
		for range 2 {
			equal(t, "answer", c.CallTool("s-ask", "{}").Text(), string(answer(elicitation, "ann")))
		}
		toolError(t, c.CallTool("s-ask", "{}"), "rate limit")
		toolError(t, c.Request("tools/call", rawclient.ToolParams("s-ask", "{}").With("requestState", `"made up"`)), "rate limit")
	})
}

func TestProgressOnAQuestionReachesItsServer(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		s := r.add("s", legacyStdio).Tool("ask", fixture.Asks(sampling, samplingParams.WithMeta("progressToken", `"the server's"`)))
		options, answered := person(legacy, "ann"), make(chan struct{})
		options.Answer = func(method string, _ rpc.JSON) rpc.JSON { <-answered; return answer(method, "ann") }
		c := r.connectAs(legacyHTTP, options)
		call := startCall(c, "s-ask")
		token := awaitMessage(t, &c.Transcript, sampling).Params.Get("_meta", "progressToken")
		c.Notify(progress, `{"progressToken":"the server's","progress":1}`) // not the token that the client was given
		c.Notify(progress, rpc.F(`{"progressToken":%s,"progress":2}`, token))
		equal(t, "report", awaitMessage(t, &s.Transcript, progress).Params, `{"progressToken":"the server's","progress":2}`)
		close(answered)
		succeeds(t, call.Wait())
	})
}
