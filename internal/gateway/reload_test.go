package gateway_test

import (
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
)

func TestEditReachesClientsWithoutARestart(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP, legacySSE, modernStdio, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		s := r.add("s", legacyStdio, "timeout: 5m, tools: {echo: {description: Before.}}")
		c := r.connect(front)
		if front.Revision == modern {
			listen(t, c, `{"toolsListChanged":true}`)
		}
		equal(t, "description", findTool(t, c, "s-echo").Get("description").Text(), "Before.")
		started := len(s.Sessions())

		r.edit("5m, tools: {echo: {description: Before.", "6m, tools: {echo: {description: After.")
		awaitMessage(t, &c.Transcript, toolsChanged)
		equal(t, "description", findTool(t, c, "s-echo").Get("description").Text(), "After.")
		echoes(t, c, "s-echo")
		equal(t, "processes started", len(s.Sessions()), started)
	})
}

func TestFault4_3ReloadRestartsOnlyWhatChanged(t *testing.T) {
	for _, instances := range []string{"shared", "session"} {
		runInBubble(t, instances, func(t *testing.T, r *rig) {
			changed := r.add("changed", legacyStdio, "env: {SAVE: save0}", "instances: "+instances)
			steady := r.add("steady", legacyStdio)
			c := r.connect(legacyHTTP)
			echoes(t, c, "changed-echo")
			for save := range 5 {
				r.edit(string(rpc.F("save%d", save)), string(rpc.F("save%d", save+1)))
				r.awaitLog("reloaded", save+1)
				echoes(t, c, "changed-echo")
			}
			eventually(t, "one process is left", func() bool { return len(changed.Live()) == 1 })
			if env := strings.Join(changed.Live()[0].Env, " "); !strings.Contains(env, "SAVE=save5") {
				t.Errorf("the process that is left has %s", env)
			}
			equal(t, "starts of the other server", len(steady.Sessions()), 1)
		})
	}
}

func TestOpenCallsOutliveAReload(t *testing.T) {
	for name, replacement := range map[string]string{"changed": "env: {A: two}", "switched off": "enabled: false"} {
		runInBubble(t, name, func(t *testing.T, r *rig) {
			slow := addGate(r.add("s", legacyStdio, "env: {A: one}"), "slow")
			call := startCall(r.connect(legacyStdio), "s-slow")
			open := slow.Next(t)
			r.edit("env: {A: one}", replacement)
			r.awaitLog("reloaded", 1)
			open.ReplyText("finished")
			equal(t, "result", call.Wait().Text(), "finished")
			eventually(t, "the old process ends", open.Session.Ended)
		})
	}
}

func TestBrokenConfigKeepsTheLastGoodMenu(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.add("s", legacyStdio, "prefix: one-")
		c := r.connect(legacyStdio)
		r.edit("prefix: one-", "prefx: two-")
		r.awaitLog(`did you mean "prefix"`, 1)
		echoes(t, c, "one-echo")
		r.edit("prefx", "prefix")
		awaitMessage(t, &c.Transcript, toolsChanged)
		equal(t, "tools", toolNames(t, c), "two-echo")
	})
}

func TestSubscriptionsOutliveAReload(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *rig, front, back peer) {
		const uri = "file:///notes.txt"
		s := r.add("s", back, "env: {A: one}").SetList("resources/list", `{"name":"n","uri":"`+uri+`"}`)
		c := r.connect(front)
		subscribe(t, c, uri)
		r.edit("A: one", "A: two")
		r.awaitLog("reloaded", 1)
		echoes(t, c, "s-echo")
		s.Announce(resourceUpdated, uriParams(uri))
		equal(t, "updated", awaitMessage(t, &c.Transcript, resourceUpdated).Params.Get("uri").Text(), uri)
	})
}

func TestSubscriptionsOnASessionsOwnServerOutliveAReload(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		const uri = "file:///notes.txt"
		s := r.add("s", legacyStdio, "env: {A: one}", "instances: session").SetList("resources/list", `{"name":"n","uri":"`+uri+`"}`)
		c := r.connect(legacyHTTP)
		subscribe(t, c, uri)
		r.edit("A: one", "A: two")
		r.awaitLog("reloaded", 1)
		echoes(t, c, "s-echo")
		equal(t, "subscriptions that the server heard", len(s.Received("resources/subscribe")), 2)
		s.Announce(resourceUpdated, uriParams(uri))
		awaitMessage(t, &c.Transcript, resourceUpdated)
	})
}
