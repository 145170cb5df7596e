package gateway_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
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

func TestTwoUsersCallAtOnceAndNothingCrosses(t *testing.T) { twoUsersCallAtOnce(t, 1000) }

func twoUsersCallAtOnce(t *testing.T, calls int) {
	r, w := newRig(t), new(witness)
	p := r.withProvider()
	// A legacy program's question names no call, so only one of a user's clients calls it.
	lanes := []struct {
		server      string
		front, back peer
	}{{"a", legacyHTTP, legacyStdio}, {"b", modernHTTP, legacyHTTP}, {"c", legacySSE, modernHTTP}, {"d", modernHTTP, modernStdio}, {"b", legacyHTTP, legacyHTTP}}
	for _, lane := range lanes[:4] {
		s := fixture.New(lane.back.Revision).Define(whoTool, w.tell)
		if lane.back.Transport == overStdio {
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
					if lane.back.Transport == overStdio {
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
	equal(t, "questions", int(questions.Load()), calls/5)
	for _, user := range []string{"alice", "bob"} {
		r.awaitCalls(calls/2, "--user", user+"@example.com", "--status", "ok")
	}
}
