package gateway_test

import (
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

const (
	progress   = "notifications/progress"
	logMessage = "notifications/message"
)

func TestFault6_2_ClientReusesRequestIDs(t *testing.T) {
	each(t, []peer{legacyHTTP, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		held := addGate(r.add("s", legacyStdio), "hold")
		c := r.connect(front)
		first := c.StartAs("1", "tools/call", rawclient.ToolParams("s-hold", "{}"))
		a := held.Next(t)
		second := c.StartAs("1", "tools/call", rawclient.ToolParams("s-hold", "{}"))
		b := held.Next(t)
		equal(t, "the server got one id twice", a.ID == b.ID, false)
		b.ReplyText("second")
		equal(t, "second reply", second.Wait().Text(), "second")
		a.ReplyText("first")
		equal(t, "first reply", first.Wait().Text(), "first")
	})
}

func TestFault7_1_CancellationReachesTheServer(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		s := r.add("s", back)
		held := addGate(s, "hold")
		c := r.connect(front)
		kept := startCall(c, "s-hold")
		keptRequest := held.Next(t)
		dropped := c.StartAs(`"drop-me"`, "tools/call", rawclient.ToolParams("s-hold", "{}"))
		droppedRequest := held.Next(t)
		dropped.Cancel()
		eventually(t, "the server's call is cancelled", func() bool { return cancelled(droppedRequest) })
		keptRequest.ReplyText("kept")
		equal(t, "the other call", kept.Wait().Text(), "kept")
		equal(t, "cancelled by notification", len(s.Received("notifications/cancelled")) == 1, back != modernHTTP)
	})
}

func TestFault7_1_DroppedLegacyStreamIsNoCancellation(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		held := addGate(r.add("s", legacyStdio), "hold")
		c := r.connect(legacyHTTP)
		call := startCall(c, "s-hold")
		request := held.Next(t)
		call.HangUp()
		for range 20 {
			echoes(t, c, "s-echo")
		}
		equal(t, "cancelled by the dropped stream", cancelled(request), false)
		c.Close()
		eventually(t, "ending the session cancels the call", func() bool { return cancelled(request) })
	})
}

func TestFault7_2_ProgressAfterTheResult(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		held := addGate(r.add("s", back), "hold")
		c := r.connect(front)
		call := c.Start("tools/call", rawclient.ToolParams("s-hold", "{}").WithMeta("progressToken", "7"))
		request := held.Next(t)
		request.Progress(1)
		request.ReplyText("done")
		request.Progress(2)
		succeeds(t, call.Wait())
		echoes(t, c, "s-echo")
		equal(t, "progress messages", len(c.Received(progress)), 1)
	})
}

// working reports progress every 50 ms, for the given number of steps.
func working(q *fixture.Request) {
	for step := range q.Arg("steps").Int() {
		q.Progress(step)
		select {
		case <-time.After(50 * time.Millisecond):
		case <-q.Done():
			return
		}
	}
	q.ReplyText("done")
}

func TestFault7_3_ProgressExtendsTheTimeout(t *testing.T) {
	each(t, []peer{legacyStdio, modernHTTP}, func(t *testing.T, r *rig, p peer) {
		r.add("s", p, "timeout: 2s").Tool("work", working)
		r.add("capped", p, "timeout: 2s", "max_timeout: 2500ms").Tool("work", working)
		held := addGate(r.add("mute", p, "timeout: 300ms"), "hold")
		c := r.connect(p)
		long := c.Start("tools/call", rawclient.ToolParams("s-work", `{"steps":55}`))
		endless := c.Start("tools/call", rawclient.ToolParams("capped-work", `{"steps":100000}`))
		toolError(t, c.CallTool("mute-hold", "{}"), "mute", "timeout")
		request := held.Next(t)
		eventually(t, "the server is told", func() bool { return cancelled(request) })
		equal(t, "a call that reports progress", long.Wait().Text(), "done")
		toolError(t, endless.Wait(), "max_timeout")
		equal(t, "progress that the client never asked for", len(c.Received(progress)), 0)
	})
}

// A connection has one timer for all its calls.
func TestEachCallTimesOutByItself(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		held := addGate(r.add("s", legacyStdio, "timeout: 2s").Tool("hang", fixture.Hang), "hold")
		c := r.connect(legacyStdio)
		answered := c.Start("tools/call", rawclient.ToolParams("s-hold", "{}"))
		held.Next(t).ReplyText("done")
		equal(t, "the call that set the timer", answered.Wait().Text(), "done")
		first := c.Start("tools/call", rawclient.ToolParams("s-hold", "{}"))
		held.Next(t)
		second := c.Start("tools/call", rawclient.ToolParams("s-hang", "{}"))
		toolError(t, first.Wait(), "timeout")
		toolError(t, second.Wait(), "timeout")
		toolError(t, c.CallTool("s-hang", "{}"), "timeout")
	})
}

func TestClientsMayShareAProgressToken(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		held := addGate(r.add("s", legacyStdio), "hold")
		clients := []*rawclient.Client{r.connect(legacyHTTP), r.connect(modernHTTP)}
		var calls []*rawclient.Call
		var requests []*fixture.Request
		for _, c := range clients {
			calls = append(calls, c.Start("tools/call", rawclient.ToolParams("s-hold", "{}").WithMeta("progressToken", "1")))
			requests = append(requests, held.Next(t))
		}
		for i, c := range clients {
			requests[i].Progress(10 + i)
			requests[i].ReplyText("done")
			succeeds(t, calls[i].Wait())
			equal(t, "progress", awaitMessage(t, &c.Transcript, progress).Params, rpc.F(`{"progressToken":1,"progress":%d}`, 10+i))
			equal(t, "progress messages", len(c.Received(progress)), 1)
		}
	})
}

// chatty logs at two levels. As a modern server it does so only when asked.
func chatty(q *fixture.Request) {
	if q.Meta(rpc.MetaVersion) == "" || q.Meta(rpc.MetaLogLevel) != "" {
		q.Notify(logMessage, `{"level":"debug","data":"small matter"}`)
		q.Notify(logMessage, `{"level":"error","data":{"big":"matter"}}`)
	}
	q.ReplyText("done")
}

func callLogged(t *testing.T, c *rawclient.Client, level string) {
	t.Helper()
	params := rawclient.ToolParams("s-chat", "{}")
	if c.Revision == modern {
		params = params.WithMeta(rpc.MetaLogLevel, rpc.Quote(level))
	} else {
		succeeds(t, c.Request("logging/setLevel", rpc.F(`{"level":%q}`, level)))
	}
	succeeds(t, c.Request("tools/call", params))
}

func logLevels(c *rawclient.Client) string {
	var levels []string
	for _, e := range c.Received(logMessage) {
		levels = append(levels, e.Params.Get("level").Text())
	}
	return strings.Join(levels, " ")
}

func TestLogging(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		s := r.add("s", back).Tool("chat", chatty)
		c := r.connect(front)
		if front.Revision == modern {
			succeeds(t, c.CallTool("s-chat", "{}"))
			equal(t, "logs without a level", logLevels(c), "")
		}
		callLogged(t, c, "warning")
		equal(t, "logs at warning", logLevels(c), "error")
		callLogged(t, c, "debug")
		equal(t, "logs at debug", logLevels(c), "error debug error")
		equal(t, "data", c.Mentions(`"data":{"big":"matter"}`), true)
		eventually(t, "the server has heard the level", func() bool { return s.Mentions(`"debug"`) })
	})
}

func TestCompletion(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		r.add("s", back).SetList("prompts/list", `{"name":"p"}`).
			SetList("resources/templates/list", `{"name":"t","uriTemplate":"test://{x}"}`).
			Handle("completion/complete", func(q *fixture.Request) {
				q.Reply(rpc.F(`{"completion":{"values":[%s%s]}}`, q.Params.Get("ref", "name"), q.Params.Get("ref", "uri")))
			})
		plain := fixture.New(back.Revision).SetList("prompts/list", `{"name":"p"}`)
		plain.Capabilities = `{"prompts":{}}`
		r.attach("plain", plain, back.Transport)
		c := r.connect(front)
		for ref, want := range map[string]rpc.JSON{
			`{"type":"ref/prompt","name":"s-p"}`:         `["p"]`,
			`{"type":"ref/resource","uri":"test://{x}"}`: `["test://{x}"]`,
			`{"type":"ref/prompt","name":"plain-p"}`:     `[]`,
		} {
			reply := c.Request("completion/complete", rpc.F(`{"ref":%s,"argument":{"name":"x","value":""}}`, ref))
			equal(t, ref, succeeds(t, reply).Get("completion", "values"), want)
		}
	})
}

func TestALogOutsideAnyCallReachesOnlyTheServersOneClient(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP}, func(t *testing.T, r *rig, front peer) {
		s := r.add("s", legacyStdio)
		c := r.connect(front)
		echoes(t, c, "s-echo")
		succeeds(t, c.Request("logging/setLevel", `{"level":"warning"}`))
		for _, level := range []string{"info", "error"} {
			s.Live()[0].Send(rpc.Request("", logMessage, rpc.F(`{"level":%q,"data":"idle"}`, level)))
		}
		settle()
		equal(t, "logs", logLevels(c), map[peer]string{legacyStdio: "error"}[front])
	})
}
