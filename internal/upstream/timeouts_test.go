package upstream

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// reports sends progress every second, and then echoes.
func reports(steps int) fixture.Handler {
	return func(q *fixture.Request) {
		for step := range steps {
			after(time.Second, func(q *fixture.Request) { q.Progress(step) })(q)
		}
		fixture.Echo(q)
	}
}

func TestACallTimesOutAndIsCancelled(t *testing.T) {
	each(t, everyPeer, func(r *rig, p peer) {
		var cancelled atomic.Bool
		s := r.add("s", p, "timeout: 3s").Tool("hold", func(q *fixture.Request) { <-q.Done(); cancelled.Store(true) })
		in := r.ready()
		got := r.call(in, "hold")
		synctest.Wait()
		r.fails(got.err, "timed out after 3s", "server's timeout")
		equal(r, "the wait", got.took, 3*time.Second)
		equal(r, "the server stopped", cancelled.Load(), true)
		equal(r, "it was sent a notification", len(s.Received(wire.Cancelled)) == 1, p != modernHTTP)
		r.echoes(in, "echo")
	})
}

func TestProgressPutsOffTheTimeoutUpToMaxTimeout(t *testing.T) {
	each(t, everyPeer, func(r *rig, p peer) {
		r.add("s", p, "timeout: 1500ms", "max_timeout: 5500ms").Tool("long", reports(4)).Tool("endless", reports(100))
		in, c := r.ready(), newClient(legacy, "ann")
		r.must(c.call(r.Context(), in, "long", "{}").err)
		equal(r, "reports", len(c.heard.all()), 4)
		got := c.call(r.Context(), in, "endless", "{}")
		r.fails(got.err, "max_timeout")
		equal(r, "the wait", got.took, 5500*time.Millisecond)
		sleep(time.Minute)
		equal(r, "reports, with none after the end", len(c.heard.all()), 9)
	})
}

func TestCallsThatShareATimerEachGetTheirTime(t *testing.T) {
	bubble(t, func(r *rig) {
		r.add("s", legacyStdio, "timeout: 10s").Tool("hold", fixture.Hang)
		in, c := r.ready(), newClient(legacy, "ann")
		first := c.begin(r.Context(), in, "hold")
		sleep(time.Second)
		second := c.begin(r.Context(), in, "hold")
		r.entries["s"][1] = "timeout: 2s"
		third := c.begin(r.Context(), r.reload(), "hold")
		equal(r, "waits", fmt.Sprint((<-first).took, (<-second).took, (<-third).took), "10s 10s 2s")
	})
}

func TestTheClockStopsWhileAPersonIsAsked(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP}, func(r *rig, p peer) {
		r.add("s", p, "timeout: 3s", "max_timeout: 5s").Tool("ask", after(time.Second, func(q *fixture.Request) {
			q.Ask(wire.Elicit, nameForm)
			fixture.Hang(q)
		}))
		c := newClient(legacy, "ann")
		c.think = time.Hour
		got := c.call(r.Context(), r.ready(), "ask", "{}")
		r.fails(got.err, "timed out after 3s")
		equal(r, "the wait", got.took, time.Hour+3*time.Second)
	})
}

func TestACancelledCallEndsWithItsCause(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP}, func(r *rig, p peer) {
		s := r.add("s", p).Tool("hold", fixture.Hang)
		ctx, cancel := context.WithCancelCause(r.Context())
		call, cause := newClient(legacy, "ann").begin(ctx, r.ready(), "hold"), errors.New("never mind")
		cancel(cause)
		equal(r, "error", (<-call).err, cause)
		synctest.Wait()
		notice := s.Received(wire.Cancelled)[0].Params
		equal(r, "id", notice.Get("requestId"), s.Received(wire.ToolsCall)[0].ID)
		equal(r, "reason", notice.Get("reason").Text(), "never mind")
	})
}
