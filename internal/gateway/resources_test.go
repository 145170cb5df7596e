package gateway_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
)

func TestCollidingURIsStayReachable(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		const uri = "file:///notes.txt"
		var second *fixture.Server
		for _, name := range []string{"a", "b"} {
			second = r.add(name, back).Handle("resources/read", readAs(name)).
				SetList("resources/list", `{"name":"n","uri":"`+uri+`"}`).
				SetList("resources/templates/list", `{"name":"t","uriTemplate":"db://rows/{id}"}`).
				Tool("link", fixture.Returns(`{"content":[{"type":"resource_link","name":"n","uri":"`+uri+`"}]}`))
		}
		c := r.connect(front)
		uris := field(succeeds(t, c.Request("resources/list", "")).Get("resources"), "uri")
		templates := field(succeeds(t, c.Request("resources/templates/list", "")).Get("resourceTemplates"), "uriTemplate")
		if len(uris) != 2 || len(templates) != 2 || uris[0] != uri || !strings.HasPrefix(uris[1], "file:") {
			t.Fatalf("resources %q, templates %q", uris, templates)
		}
		for i, name := range []string{"a", "b"} {
			reads(t, c, uris[i], name+" "+uri)
			reads(t, c, strings.Replace(templates[i], "{id}", "7", 1), name+" db://rows/7")
			equal(t, "link", c.CallTool(name+"-link", "{}").Result.Get("content", "0", "uri").Text(), uris[i])
		}
		subscribe(t, c, uris[1])
		announce(t, second, resourceUpdated, uriParams(uri))
		equal(t, "updated", awaitMessage(t, &c.Transcript, resourceUpdated).Params.Get("uri").Text(), uris[1])
	})
}

func TestUnlistedAndMissingResources(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		notFound := map[string]int{legacy: -32002, modern: -32602}
		bystander := r.add("bystander", back).SetList("resources/list", `{"name":"gone","uri":"test://gone"}`).
			Handle("resources/read", func(q *fixture.Request) {
				q.Send(rpc.F(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"Resource not found","data":{"uri":%s}}}`,
					q.ID, notFound[back.Revision], q.Params.Get("uri")))
			})
		r.add("s", back).Handle("resources/read", readAs("s")).
			Tool("link", fixture.Returns(`{"content":[{"type":"resource_link","name":"n","uri":"test://private/1"}]}`))
		c := r.connect(front)
		succeeds(t, c.CallTool("s-link", "{}"))
		reads(t, c, "test://private/1", "s test://private/1")
		failsWith(t, c.Request("resources/read", uriParams("test://private/unknown")), notFound[front.Revision])
		equal(t, "a URI leaked to another server", bystander.Mentions("test://private"), false)
		failsWith(t, c.Request("resources/read", uriParams("test://gone")), notFound[front.Revision])
	})
}

func TestSubscriptionsAreCountedPerClient(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP, modernStdio, modernHTTP}, func(t *testing.T, r *rig, back peer) {
		const uri = "test://r"
		s := r.add("s", back).SetList("resources/list", `{"name":"r","uri":"test://r"}`)
		ann, bob, cyd := r.connect(legacyHTTP), r.connect(modernHTTP), r.connect(legacyHTTP)
		annLeaves, bobLeaves := subscribe(t, ann, uri), subscribe(t, bob, uri)
		eventually(t, "both are told", func() bool {
			s.Announce(resourceUpdated, uriParams(uri))
			return len(ann.Received(resourceUpdated)) > 0 && len(bob.Received(resourceUpdated)) > 0
		})
		equal(t, "a legacy client got a subscription id", ann.Mentions(rpc.MetaSubscription), false)
		equal(t, "bob's subscription id", bob.Received(resourceUpdated)[0].Params.Get("_meta", rpc.MetaSubscription), "2")

		annLeaves()
		announce(t, s, resourceUpdated, uriParams(uri).With("round", `"second"`))
		eventually(t, "bob is still told", func() bool { return bob.Mentions("second") })
		bobLeaves()
		eventually(t, "maitre unsubscribes", func() bool { return s.Announce(resourceUpdated, uriParams(uri)) == 0 })
		equal(t, "ann was told after leaving", ann.Mentions("second"), false)
		equal(t, "updates to a client that never subscribed", len(cyd.Received(resourceUpdated)), 0)
	})
}

func TestSubscriptionsSurviveARestart(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio}, func(t *testing.T, r *rig, back peer) {
		s := r.add("s", back).SetList("resources/list", `{"name":"r","uri":"test://r"}`)
		c := r.connect(legacyStdio)
		subscribe(t, c, "test://r")
		first := s.Live()[0]
		first.Exit(1)
		eventually(t, "the process has gone", func() bool { return !slices.Contains(s.Live(), first) })
		announce(t, s, resourceUpdated, uriParams("test://r"))
		awaitMessage(t, &c.Transcript, resourceUpdated)
	})
}
