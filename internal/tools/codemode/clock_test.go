package codemode

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func TestTheClockStopsOnlyWhileAskingAndIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outer, began := &run{}, time.Now()
		inner := &run{caller: outer}
		outerUp, innerUp := outer.clock.start(30*time.Second), inner.clock.start(30*time.Second)
		outer.clock.update(func(c *clock) { c.idle = true })
		time.Sleep(10 * time.Second)
		resume := Pause(context.WithValue(t.Context(), runKey{}, inner))
		if <-innerUp; time.Since(began) != 30*time.Second {
			t.Errorf("a busy script had %v", time.Since(began))
		}
		time.Sleep(time.Hour - 20*time.Second)
		resume()
		resume()
		if <-outerUp; time.Since(began) != time.Hour+30*time.Second {
			t.Errorf("an idle script had %v, of which an hour was a question", time.Since(began))
		}
		Pause(t.Context())()
	})
}

func TestAQuestionOutlastsTheLimitAndASlowToolDoesNot(t *testing.T) {
	s := script(`await tools.echo(); await tools.raw()`)
	s.Call = func(ctx context.Context, name string, _ wire.Value) (wire.Value, error) {
		c := &runOf(ctx).clock
		resume := Pause(ctx)
		// Once it stands still, leave it a moment, so that the test needs no real deadline.
		for paused := false; !paused; time.Sleep(time.Millisecond) {
			c.update(func(c *clock) {
				if paused = c.since.IsZero(); paused && name == "raw" {
					c.left = time.Millisecond
				}
			})
		}
		time.Sleep(20 * time.Millisecond)
		if ctx.Err() != nil {
			t.Error("time ran out during a question")
		}
		if resume(); name == "raw" {
			<-ctx.Done()
		}
		return wire.EmptyObject, nil
	}
	if _, err := Run(t.Context(), s); err == nil || !strings.Contains(err.Error(), "while it waited for raw") {
		t.Errorf("got %v", err)
	}
}
