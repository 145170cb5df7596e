package upstream

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const workRoots = `roots: ["file:///home/ann/work"]`

func TestCallsWaitUntilALegacyServerHasItsRoots(t *testing.T) {
	const pings = rootsPings * rootsPingGap
	for name, c := range map[string]struct {
		asks        bool
		think, want time.Duration
	}{
		"it never asks":      {false, 0, rootsAskWait},
		"the client answers": {true, time.Second, time.Second + pings},
		"the client is mute": {true, time.Hour, rootsAnswerWait + pings},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(r *rig) {
				var given recorder[rpc.JSON]
				s := r.add("s", legacyStdio, workRoots)
				if c.asks {
					s.Handle(wire.ToolsList, func(q *fixture.Request) {
						q.Default()
						given.add(q.Session.Ask(wire.RootsList, "").Result)
					})
				}
				ann := newClient(legacy, "ann")
				ann.think = c.think
				got := r.call(r.startFor(ann), "echo")
				r.must(got.err)
				equal(r, "the wait", got.took, c.want)
				if c.asks {
					equal(r, "roots", given.String(), `[{"roots":[{"uri":"file:///home/ann/work"}]}]`)
				}
			})
		})
	}
}

func TestConfiguredRootsStandInForAClientWithoutAny(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio}, func(r *rig, p peer) {
		r.add("s", p, workRoots).Tool("roots", fixture.Asks(wire.RootsList, ""))
		c := newClient(modern, "bob")
		c.peer.Capabilities = wire.EmptyObject
		request := c.toolCall("roots", "{}")
		request.Direct = true
		equal(r, "roots", send(r.Context(), r.ready(), request).text, `{"roots":[{"uri":"file:///home/ann/work"}]}`)
	})
}

func TestRootsAreHeldToThoseAllowed(t *testing.T) {
	for root, want := range map[string]string{
		"file:///work/a":          "file:///work/a",
		"file:///":                "file:///work file:///C:/Code",
		"file:///workshop":        "",
		"file:///work/../etc":     "",
		"file:///work/%2e%2e/etc": "",
		`file:///work/..%5Cetc`:   "",
		"file://host/work":        "",
		"https:///work":           "",
		"file:///c:/Code/x":       "file:///c:/Code/x",
	} {
		var got []string
		for _, kept := range intersectRoots([]wire.Value{rootAt(root)}, []string{"file:///work", "file:///C:/Code"}) {
			got = append(got, kept.Get("uri").Text())
		}
		equal(t, root, strings.Join(got, " "), want)
	}
}

func TestOnlyItsOneClientCanNotifyAServer(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.add("s", legacyStdio)
		ann := newClient(legacy, "ann")
		in := r.startFor(ann)
		r.echoes(in, "echo")
		const method = "notifications/roots/list_changed"
		in.Notify(newClient(legacy, "bob"), method, nil)
		in.Notify(ann, method, nil)
		synctest.Wait()
		equal(r, "notifications", len(s.Received(method)), 1)
	})
}
