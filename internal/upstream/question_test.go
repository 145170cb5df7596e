package upstream

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func TestAQuestionGoesToItsCallerOrToNobody(t *testing.T) {
	each(t, []peer{legacyStdio, legacySSE, legacyHTTP}, func(r *rig, p peer) {
		r.add("s", p).Tool("ask", askName).Tool("hold", fixture.Hang)
		in, bob := r.ready(), newClient(legacy, "bob")
		answered := func() bool { return r.call(in, "ask").text == answerOf("ann", wire.Elicit) }
		equal(r, "alone", answered(), true)

		ctx, cancel := context.WithCancel(r.Context())
		held := bob.begin(ctx, in, "hold")
		equal(r, "beside another's call", answered(), p == legacyHTTP) // only there does the stream tell
		cancel()
		<-held
		equal(r, "just after that was cancelled", answered(), p == legacyHTTP)
		sleep(abandonedGrace + time.Millisecond)
		equal(r, "later", answered(), true)
		equal(r, "bob's questions", bob.asked.String(), "[]")
	})
}

func TestAQuestionOutsideAnyCall(t *testing.T) {
	for mode, want := range map[Mode]string{ManyClients: `{} {"roots":[]} `, OneClient: "{} " + answerOf("ann", wire.RootsList) + " " + answerOf("ann", wire.Elicit)} {
		bubble(t, func(r *rig) {
			s := r.add("s", legacyStdio)
			if mode == OneClient {
				r.startFor(newClient(legacy, "ann"))
			} else {
				r.start()
			}
			synctest.Wait()
			var answers []string
			for _, method := range []string{wire.Ping, wire.RootsList, wire.Elicit} {
				answers = append(answers, string(s.Live()[0].Ask(method, "{}").Result))
			}
			equal(r, "answers", strings.Join(answers, " "), want)
		})
	}
}

func TestAServerCanWithdrawItsQuestions(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", legacyStdio)
		c := newClient(legacy, "ann")
		c.think = time.Hour
		r.echoes(r.startFor(c), "echo")
		for id := range maxOpenQuestions + 1 {
			s.Live()[0].Send(rpc.Request(rpc.F("%d", id), wire.Elicit, nameForm))
		}
		s.Live()[0].Send(rpc.Request("", wire.Cancelled, `{"requestId":7}`))
		synctest.Wait()
		equal(r, "withdrawn", strings.Count(c.asked.String(), "withdrawn"), 1)
		replies := s.Received("")
		equal(r, "replies", len(replies), 1)
		equal(r, "the reply to one too many", replies[0].Code(), wire.CodeBusy)
	})
}

func TestALogMessageReachesOnlyACertainClient(t *testing.T) {
	bubble(t, func(r *rig) {
		r.add("s", legacyStdio).Tool("hold", fixture.Hang).Tool("log", func(q *fixture.Request) {
			q.Notify(wire.LogMessage, q.Params.Get("arguments"))
			fixture.Echo(q)
		})
		in, ann, bob := r.ready(), newClient(legacy, "ann"), newClient(legacy, "bob")
		r.must(ann.call(r.Context(), in, "log", `{"data":1}`).err)
		bob.begin(r.Context(), in, "hold")
		r.must(ann.call(r.Context(), in, "log", `{"data":2}`).err)
		equal(r, "heard", ann.heard.String()+bob.heard.String(), `[notifications/message {"data":1}][]`)
	})
}

func TestTheEndOfAURLElicitationReachesItsClientOnce(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", legacyStdio).Tool("ask", fixture.Asks(wire.Elicit, `{"mode":"url","elicitationId":"e1"}`))
		ann := newClient(legacy, "ann")
		r.must(ann.call(r.Context(), r.ready(), "ask", "{}").err)
		for range 2 {
			s.Live()[0].Send(rpc.Request("", wire.ElicitationComplete, `{"elicitationId":"e1"}`))
		}
		synctest.Wait()
		equal(r, "notifications", len(ann.heard.all()), 1)
	})
}
