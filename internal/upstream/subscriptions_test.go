package upstream

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

var doc = Topic{URI: "file:///doc"}

func newWatcher() (*Watcher, *recorder[string]) {
	events := new(recorder[string])
	return &Watcher{Event: func(_ string, params wire.Value) { events.add(string(params)) }}, events
}

func (r *rig) watch(in *Instance, topic Topic) (*Watcher, *recorder[string]) {
	r.Helper()
	w, events := newWatcher()
	r.must(in.Watch(r.Context(), topic, w))
	synctest.Wait()
	return w, events
}

// update announces a change of doc, and returns how many subscriptions the server has to it.
func update(s *fixture.Server) int {
	synctest.Wait()
	defer synctest.Wait()
	return s.Announce(wire.ResourceUpdated, `{"uri":"file:///doc"}`)
}

func TestAServerIsSubscribedOnceUntilTheLastWatcherLeaves(t *testing.T) {
	each(t, everyPeer, func(r *rig, p peer) {
		s := r.add("s", p)
		in := r.ready()
		first, early := r.watch(in, doc)
		second, late := r.watch(in, doc)
		equal(r, "subscriptions", update(s), 1)
		in.Unwatch(doc, first)
		equal(r, "with one watcher left", update(s), 1)
		equal(r, "in use", in.InUse(), true)
		in.Unwatch(doc, second)
		equal(r, "with none", update(s), 0)
		equal(r, "in use after", in.InUse(), false)
		equal(r, "the first's events", early.String(), `[{"uri":"file:///doc"}]`)
		equal(r, "the second's", len(late.all()), 2)
	})
}

func TestSubscriptionsOutliveRestartsAndReloads(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio}, func(r *rig, p peer) {
		s := r.add("s", p).Tool("crash", crash)
		in := r.ready()
		w, events := r.watch(in, doc)
		r.fails(r.call(in, "crash").err, "status 3")
		sleep(time.Second)
		equal(r, "after a crash", update(s), 1)
		r.entry("s", "args: [new]")
		r.reload()
		sleep(time.Second)
		equal(r, "after a reload", update(s), 1)
		equal(r, "events", len(events.all()), 2)

		in.Unwatch(doc, w)
		equal(r, "after Unwatch on the old instance", update(s), 0)
		r.watch(in, doc)
		equal(r, "after Watch on it", update(s), 1)
	})
}

func TestARefusedSubscriptionIsForgotten(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio}, func(r *rig, p peer) {
		s := r.add("s", p)
		in, refuse := r.ready(), func(q *fixture.Request) { q.Fail(-32602, "no such resource") }
		s.Handle(wire.Subscribe, refuse).Handle(wire.Listen, refuse)
		w, _ := newWatcher()
		equal(r, "code", wire.CodeOf(in.Watch(r.Context(), doc, w)), wire.CodeInvalidParams)
		equal(r, "in use", in.InUse(), false)
	})
}

func TestAListenStreamThatEndsIsReopenedAndTheListsReadAgain(t *testing.T) {
	for _, end := range []fixture.Handler{
		fixture.Returns("{}"),
		func(q *fixture.Request) { q.Notify(wire.Cancelled, rpc.F(`{"requestId":%s}`, q.ID)) },
	} {
		bubble(t, func(r *rig) {
			var opened recorder[time.Time]
			s := r.add("s", modernStdio).Handle(wire.Listen, func(q *fixture.Request) { opened.add(time.Now()); end(q) })
			in := r.ready()
			s.Tool("missed", fixture.Echo)
			sleep(17 * time.Second)
			equal(r, "gaps", gaps(opened.all()), "[100ms 200ms 400ms 800ms 1.6s 3.2s 5s 5s]")
			equal(r, "tools", tools(in), "echo missed")
		})
	}
}

func TestAModernTaskCanBeWatched(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", modernStdio)
		_, events := r.watch(r.ready(), Topic{Task: "t1"})
		equal(r, "filter", s.Received(wire.Listen)[1].Params.Get("notifications", "taskIds"), `["t1"]`)
		for _, id := range []string{"t1", "t2"} {
			s.Live()[0].Send(rpc.Request("", wire.TaskChanged, rpc.F(`{"taskId":%q}`, id)))
		}
		synctest.Wait()
		equal(r, "events", events.String(), `[{"taskId":"t1"}]`)
	})
}

func TestAnUpdateReachesThoseWhoWatchTheWhole(t *testing.T) {
	for uri, want := range map[string]int{"file:///doc": 1, "file:///doc/a/b": 1, "file:///doc#top": 1, "file:///doc?v=2": 1, "file:///docs": 0, "file:///": 0} {
		subs := subscriptions{watchers: map[Topic]watcherSet{}}
		w, events := newWatcher()
		subs.add(doc, w)
		subs.add(Topic{URI: "file:///doc/"}, w)
		subs.publish(Topic{URI: uri}, wire.ResourceUpdated, nil)
		equal(t, uri, len(events.all()), want)
	}
}

func TestASharedServerLogsAtTheLowestLevelThatAnyoneWants(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", legacyStdio).Tool("crash", crash)
		in, c := r.ready(), newClient(modern, "ann")
		in.RequestLogLevel(r.Context(), "error")
		in.RequestLogLevel(r.Context(), "warning")
		c.peer.LogLevel = "debug"
		r.fails(c.call(r.Context(), in, "crash", "{}").err, "status 3")
		r.echoes(in, "echo")
		var levels []string
		for _, request := range s.Received(wire.SetLevel) {
			levels = append(levels, request.Params.Get("level").Text())
		}
		equal(r, "levels, the last after the restart", fmt.Sprint(levels), "[info debug debug]")
	})
}
