package upstream

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func TestAModernServersQuestionsAreAskedHereUnlessTheClientCan(t *testing.T) {
	each(t, []peer{modernStdio, modernHTTP}, func(r *rig, p peer) {
		r.add("s", p).Tool("ask", askName)
		in := r.ready()
		equal(r, "answer", r.call(in, "ask").text, answerOf("ann", wire.Elicit))

		request := newClient(modern, "bob").toolCall("ask", "{}")
		request.Direct = true
		equal(r, "for a modern client", send(r.Context(), in, request).result.Get("resultType").Text(), bridge.InputRequired)
		request.Direct = false
		r.fails(send(r.Context(), in, request.with("requestState", wire.String("stale"))).err, "requestState is unknown")
	})
}

func inputRequired(questions rpc.JSON) fixture.Handler {
	return fixture.Returns(rpc.JSON(`{"resultType":"input_required","requestState":"s"}`).With("inputRequests", questions))
}

func TestRoundsEnd(t *testing.T) {
	bubble(t, func(r *rig) {
		var polls recorder[time.Time]
		r.add("s", modernStdio, "timeout: 5s").Tool("ask", askName).
			Tool("endless", inputRequired(`{"q":{"method":"roots/list"}}`)).
			Tool("odd", inputRequired(`{"q":{"method":"tools/call"}}`)).
			Tool("waits", func(q *fixture.Request) { polls.add(time.Now()); inputRequired("{}")(q) })
		in, c := r.ready(), newClient(legacy, "ann")
		r.fails(c.call(r.Context(), in, "endless", "{}").err, "after 32 rounds")
		equal(r, "questions", len(c.asked.all()), maxRounds)
		r.fails(r.call(in, "odd").err, "no question for a client")
		r.fails(r.call(in, "waits").err, "timed out after 5s")
		equal(r, "gaps", gaps(polls.all()), "[50ms 100ms 200ms 400ms 800ms 1.6s 2s]")
		c.answer = func(Question) (wire.Value, error) { return nil, errors.New("the person left") }
		r.fails(c.call(r.Context(), in, "ask", "{}").err, "got no answer", "the person left")
	})
}

func TestConfiguredSamplingNeverReachesTheClient(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio}, func(r *rig, p peer) {
		const sampled = `{"role":"assistant","content":{"type":"text","text":"Lima"},"model":"small"}`
		r.settings = "models: {small: {api: openai, model: m, url: 'http://model.test/v1'}}"
		r.options.Sample = func(_ context.Context, s Sample) (wire.Value, error) {
			equal(r, "sample", s.Server+" "+s.Model+" "+string(s.Params), `s small {"maxTokens":9}`)
			return wire.Value(sampled), nil
		}
		r.add("s", p, "sampling: small").Tool("sample", fixture.Asks(wire.CreateMessage, `{"maxTokens":9}`))
		c := newClient(legacy, "ann")
		c.peer.Capabilities = wire.EmptyObject
		equal(r, "answer", c.call(r.Context(), r.ready(), "sample", "{}").text, sampled)
		equal(r, "questions", c.asked.String(), "[]")
	})
}

func TestStaleParameterHeadersAreReadAgain(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", modernHTTP).Tool("query", fixture.Echo)
		in := r.ready()
		s.SetList(wire.ToolsList).Define(`{"name":"query","inputSchema":{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}}`,
			func(q *fixture.Request) {
				if region := q.Header.Get("Mcp-Param-Region"); region != "" {
					q.ReplyText(region)
				} else {
					q.Fail(wire.CodeHeaderMismatch, "no region")
				}
			})
		equal(r, "header", newClient(legacy, "ann").call(r.Context(), in, "query", `{"region":"eu"}`).text, "eu")
	})
}

func TestAModernClientIsAskedToVisitWhatALegacyServerGaveAsAnError(t *testing.T) {
	bubble(t, func(r *rig) {
		var calls atomic.Int32
		r.add("s", legacyStdio).Tool("pay", func(q *fixture.Request) {
			if calls.Add(1) == 3 {
				q.ReplyText("paid")
				return
			}
			q.Send(rpc.F(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32042,"message":"visit","data":{"elicitations":`+
				`[{"mode":"url","elicitationId":"e","url":"https://bank.test","message":"Pay"}]}}}`, q.ID))
		})
		in, refuses := r.ready(), newClient(modern, "bob")
		refuses.answer = func(Question) (wire.Value, error) { return wire.Value(`{"action":"decline"}`), nil }
		r.fails(refuses.call(r.Context(), in, "pay", "{}").err, "did not agree")
		equal(r, "after the visit", newClient(modern, "ann").call(r.Context(), in, "pay", "{}").text, "paid")
	})
}
