package upstream

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
)

func TestAReloadRestartsOnlyServersThatAreReachedAnotherWay(t *testing.T) {
	for change, starts := range map[string]int{
		"timeout: 9s": 1, "prefix: x_": 1, "args: [a]": 2, "env: {A: b}": 2, "protocol: legacy": 2, workRoots: 2,
	} {
		bubble(t, func(r *rig) {
			s, other := r.add("s", legacyStdio), r.add("other", legacyStdio)
			r.ready()
			r.entry("s", change)
			r.echoes(r.reload(), "echo")
			equal(r, "starts after "+change, len(s.Sessions()), starts)
			equal(r, "starts of the other", len(other.Sessions()), 1)
		})
	}
}

func TestANewMessageLimitRestartsTheServers(t *testing.T) {
	bubble(t, func(r *rig) {
		r.add("s", legacyStdio).Tool("big", func(q *fixture.Request) { q.ReplyText(strings.Repeat("x", 70_000)) })
		r.must(r.call(r.ready(), "big").err)
		r.settings = "max_message_size: 64KB"
		r.fails(r.call(r.reload(), "big").err, "max_message_size")
	})
}

func TestAnIdleServerExitsBeforeItsSuccessorStarts(t *testing.T) {
	bubble(t, func(r *rig) {
		s := fixture.New(legacy)
		s.OnStart = func(*fixture.Session) { equal(r, "two processes at once", len(s.Live()) > 1, false) }
		r.attach("s", s, "stdio", "args: [first]")
		r.ready()
		r.entries["s"][1] = "args: [second]"
		r.reload()
		r.entries["s"][1] = "args: [third]"
		r.echoes(r.reload(), "echo")
	})
}

func TestOpenCallsFinishOnTheServerThatAReloadReplaces(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", legacyStdio).Tool("slow", after(time.Minute/2, fixture.Echo))
		open := newClient(legacy, "ann").begin(r.Context(), r.ready(), "slow")
		r.entry("s", "args: [new]")
		equal(r, "the wait of a new call", r.call(r.reload(), "echo").took, 0)
		equal(r, "processes meanwhile", len(s.Live()), 2)
		r.must((<-open).err)
		sleep(time.Second)
		equal(r, "processes after", len(s.Live()), 1)
	})
}

func TestAReloadStartsAndStopsServers(t *testing.T) {
	bubble(t, func(r *rig) {
		lazy, leaving := r.add("lazy", legacyStdio, "lazy: true"), r.add("leaving", legacyStdio)
		r.cached()
		r.start()
		r.entries["lazy"][1] = "lazy: false"
		r.entry("leaving", "enabled: false")
		arriving := r.add("arriving", legacyStdio)
		r.reload()
		sleep(time.Second)
		equal(r, "processes", fmt.Sprint(len(lazy.Live()), len(leaving.Live()), len(arriving.Live())), "1 0 1")

		r.pool.Close()
		late := r.add("late", legacyStdio)
		r.reload()
		sleep(time.Second)
		equal(r, "starts after Close", len(late.Sessions()), 0)
	})
}
