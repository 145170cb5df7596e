package upstream

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func TestAnAnnouncedChangeIsReadAndWaitedFor(t *testing.T) {
	each(t, everyPeer, func(r *rig, p peer) {
		s := r.add("s", p)
		in := r.ready()
		s.Tool("added", fixture.Echo).Handle(wire.ToolsList, after(300*time.Millisecond, (*fixture.Request).Default))
		s.SetList("prompts/list", `{"name":"p"}`).SetList("resources/templates/list", `{"name":"t"}`)
		for _, method := range []string{wire.ToolsChanged, wire.PromptsChanged, wire.ResourcesChanged} {
			equal(r, "listeners", s.Announce(method, ""), 1)
			synctest.Wait()
		}
		in.AwaitRefresh(r.Context())
		equal(r, "lists", tools(in)+" "+listed(in, wire.Prompts)+" "+listed(in, wire.Templates), "echo added p t")

		sleep(time.Second)
		changes := r.changes.Load()
		s.Announce(wire.ToolsChanged, "")
		sleep(time.Second)
		equal(r, "changes when nothing changed", r.changes.Load(), changes)
		equal(r, "announcements passed on", r.repeated.Load(), 1)
	})
}

func TestAFailedRefreshHoldsNobodyUpAndPrunesNothing(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", legacyStdio, "start_timeout: 10s")
		in := r.ready()
		s.Handle(wire.ToolsList, fixture.Hang).Announce(wire.ToolsChanged, "")
		synctest.Wait()
		began := time.Now()
		in.AwaitRefresh(r.Context())
		equal(r, "the wait", time.Since(began), refreshWait)
		r.echoes(in, "echo")
		sleep(time.Minute)
		equal(r, "tools", tools(in), "echo")
		equal(r, "warnings", r.logged("tools/list"), 1)

		s.Handle(wire.ToolsList, nil).Tool("added", fixture.Echo)
		in.Revalidate(wire.Tools)
		in.AwaitRefresh(r.Context())
		equal(r, "tools at the next list", tools(in), "echo added")
	})
}

func TestAServerThatAnnouncesWheneverItIsListedIsThrottled(t *testing.T) {
	bubble(t, func(r *rig) {
		var readings recorder[time.Time]
		r.add("s", legacyStdio).Handle(wire.ToolsList, func(q *fixture.Request) {
			readings.add(time.Now())
			q.Notify(wire.ToolsChanged, "")
			q.Default()
		})
		r.ready()
		sleep(8 * time.Second)
		equal(r, "gaps", gaps(readings.all()), "[0s 40ms 80ms 160ms 320ms 640ms 1.28s 2.02s 2.02s]")
	})
}

func TestAListIsRevalidatedOnlyIfItMayHaveChangedSilently(t *testing.T) {
	for name, c := range map[string]struct {
		capabilities rpc.JSON
		ttl          int
		age          time.Duration
		want         string
	}{
		"young":          {`{"tools":{}}`, 0, time.Second, "echo"},
		"old":            {`{"tools":{}}`, 0, 6 * time.Second, "echo added"},
		"within its ttl": {`{"tools":{}}`, 60_000, 6 * time.Second, "echo"},
		"announced":      {`{"tools":{"listChanged":true}}`, 0, time.Hour, "echo"},
	} {
		bubble(t, func(r *rig) {
			s := fixture.New(modern)
			s.Capabilities, s.TTL = c.capabilities, c.ttl
			r.attach("s", s, "stdio")
			in := r.ready()
			s.Tool("added", fixture.Echo)
			sleep(c.age)
			in.Revalidate(wire.Tools)
			in.AwaitRefresh(r.Context())
			equal(r, name, tools(in), c.want)
		})
	}
}

func TestPagesAreJoinedWithTheirCacheHints(t *testing.T) {
	bubble(t, func(r *rig) {
		s := fixture.New(modern).Tool("b", fixture.Echo).Tool("c", fixture.Echo)
		s.Capabilities, s.PageSize, s.TTL, s.CacheScope = `{"tools":{}}`, 1, 60_000, "public"
		r.attach("s", s, "http")
		in := r.ready()
		equal(r, "tools", tools(in), "echo b c")
		hints, _ := in.Freshness(wire.Tools)
		equal(r, "hints", fmt.Sprint(time.Until(hints.Expires), hints.Public), "1m0s true")
		_, has := in.Freshness(wire.Prompts)
		equal(r, "it has prompts", has, false)
	})
}

func TestAListThatRepeatsItselfEnds(t *testing.T) {
	bubble(t, func(r *rig) {
		r.add("cursor", legacyStdio).Handle(wire.ToolsList, fixture.Returns(`{"tools":[{"name":"a"}],"nextCursor":""}`))
		r.add("page", legacyStdio).Handle(wire.ToolsList, func(q *fixture.Request) {
			q.Reply(rpc.F(`{"tools":[{"name":"a"}],"nextCursor":"%s"}`, q.ID))
		})
		equal(r, "the same cursor", tools(r.ready()), "a")
		equal(r, "the same page", tools(r.instance("page")), "a")
	})
	pages := 0
	err := EachPage(func(wire.Object) (wire.Value, error) {
		pages++
		return wire.EmptyObject.With("nextCursor", wire.Int(int64(pages))), nil
	})
	equal(t, "an endless list", errors.Is(err, errEndless) && pages == maxPages, true)
}

func TestOnlyToolsThatCannotBeListedFailAStart(t *testing.T) {
	bubble(t, func(r *rig) {
		broken := func(q *fixture.Request) { q.Fail(-32603, "oops") }
		r.add("s", legacyStdio).SetList("prompts/list", `{"name":"late"}`).
			Handle("prompts/list", after(8*time.Second, (*fixture.Request).Default)).Handle("resources/list", broken).
			Handle("resources/templates/list", func(q *fixture.Request) { q.Fail(-32601, "not here") })
		r.add("broken", legacyStdio).Handle(wire.ToolsList, broken)
		began, in := time.Now(), r.ready()
		equal(r, "the start", time.Since(began), sideListWait)
		sleep(8 * time.Second)
		equal(r, "the slow list", listed(in, wire.Prompts), "late")
		equal(r, "warnings of the broken list", r.logged("resources/list"), 1)
		equal(r, "warnings of the absent list", r.logged("templates"), 0)
		r.fails(r.instance("broken").Await(r.Context()), "start: tools/list", "oops")
	})
}
