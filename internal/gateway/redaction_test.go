package gateway_test

import (
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/internal/mcp/redact"
)

func TestOnlyAServersOwnCredentialsLeaveItsResults(t *testing.T) {
	t.Parallel()
	for _, d := range doors {
		t.Run(d.name, func(t *testing.T) {
			r := newRig(t)
			addTeller(r.add("db", legacyStdio, dbSettings))
			addTeller(r.add("files", modernStdio))
			d.open(r)
			c := r.connect(legacyStdio)
			mustHold(t, "its own result", d.call(c, "db-tell", `{}`).Text(), dbText+redact.Marker)
			mustHold(t, "another's result", d.call(c, "files-tell", `{}`).Text(), dbText+dbToken)
		})
	}
}

func TestNoMessageOfAServerCarriesItsCredential(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP, modernHTTP}, func(t *testing.T, r *rig, back peer) {
		settings := dbSettings
		if back != legacyStdio {
			settings = `headers: {Authorization: Bearer ` + dbToken + `}`
		}
		r.add("db", back, settings).
			Define(readOnlyTool("fail", "Uses "+dbToken), func(q *fixture.Request) { q.Fail(-32000, "bad "+dbToken) }).
			Tool("report", func(q *fixture.Request) {
				q.Notify("notifications/progress", rpc.F(`{"progressToken":%s,"progress":1,"message":%q}`, q.Meta("progressToken"), "sent "+dbToken))
				q.Reply(rpc.F(`{"content":[],"structuredContent":{"a":%q},"_meta":{"a":%[1]q}}`, dbToken))
			}).
			SetList("resources/list", `{"uri":"db://env","name":"env"}`).
			Handle("resources/read", fixture.Returns(rpc.F(`{"contents":[{"uri":"db://env","text":%q}]}`, "read "+dbToken)))
		c := r.connect(legacyStdio)
		c.Request("tools/list", `{}`)
		c.CallTool("db-fail", `{}`)
		succeeds(t, c.Request("tools/call", `{"name":"db-report","_meta":{"progressToken":1}}`))
		succeeds(t, c.Request("resources/read", `{"uri":"db://env"}`))
		for _, word := range []string{"Uses ", "bad ", "sent ", "read "} {
			equal(t, word+"arrived", c.Mentions(word+redact.Marker), true)
		}
		equal(t, "the token got out", c.Mentions(dbToken), false)
	})
}

func TestAWidgetKeepsItsServersKey(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.add("map", legacyStdio, dbSettings).Define(`{"name":"show","inputSchema":{"type":"object"},"_meta":{"ui":{"resourceUri":"ui://map/main.html"}}}`,
			fixture.Returns(rpc.F(`{"content":[{"type":"text","text":%q}],"_meta":{"key":%q}}`, dbToken, "for the page "+dbToken)))
		c := r.connect(legacyStdio)
		equal(t, "text", c.CallTool("map-show", `{}`).Text(), redact.Marker)
		equal(t, "_meta is whole", c.Mentions("for the page "+dbToken), true)
	})
}

func TestTheLogMasksWhatPassesThrough(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.keepLog()
		r.add("s", legacyStdio)
		const arguments = `{"password":"hunter2","dsn":"postgres://ann:hunter2@db/app","max_tokens":5,"page_token":"a1b2c3"}`
		equal(t, "the result", r.connect(legacyStdio).CallTool("s-echo", arguments).Text(), arguments)
		log, _ := r.logged("s-echo")
		mustHold(t, "the log", log, strings.ReplaceAll(arguments, "hunter2", redact.Blank))
		equal(t, "the password was logged", strings.Contains(log, "hunter2"), false)
	})
}

func TestASharedServersStderrIsTheOperators(t *testing.T) {
	const private = "ann's salary is 4711"
	for instances, shown := range map[string]bool{"shared": false, "session": true} {
		runInBubble(t, instances, func(t *testing.T, r *rig) {
			r.add("s", legacyStdio, "instances: "+instances).Tool("crash", func(q *fixture.Request) {
				q.Session.Stderr(private)
				q.Session.Exit(3)
			})
			c := r.connect(legacyHTTP)
			toolError(t, c.CallTool("s-crash", `{}`), "status 3")
			equal(t, "the caller saw it", c.Mentions(private), shown)
			eventually(t, "the operator sees it", func() bool { return strings.Contains(r.stderr(), private) })
		})
	}
	runInBubble(t, "a server that does not start", func(t *testing.T, r *rig) {
		s := fixture.New(legacy).Handle("initialize", fixture.Hang)
		s.OnStart = func(session *fixture.Session) {
			session.Stderr(private)
			session.Exit(3)
		}
		r.attach("s", s, overStdio, "protocol: legacy")
		c := r.connect(legacyHTTP)
		c.CallTool("s-echo", `{}`)
		equal(t, "the caller is told where to look", c.Mentions("maitre's log"), true)
		equal(t, "the caller saw it", c.Mentions(private), false)
		eventually(t, "the operator sees it", func() bool { return strings.Contains(r.stderr(), private) })
	})
}
