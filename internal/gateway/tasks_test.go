package gateway_test

import (
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

// addLegacyTasks adds a server whose tool "job" runs only as a task of 2025-11-25.
func (r *rig) addLegacyTasks(name, transport string) *fixture.Server {
	s := fixture.New(legacy)
	s.Capabilities = s.Capabilities.With("tasks", `{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}`)
	s.Define(`{"name":"job","inputSchema":{"type":"object"},"execution":{"taskSupport":"required"}}`, func(q *fixture.Request) {
		if q.Params.Get("task") == "" {
			q.Fail(-32601, "job runs only as a task")
			return
		}
		q.Reply(rpc.F(`{"task":%s}`, task("working", "ttl").With("pollInterval", "10")))
	})
	return r.attach(name, s, transport).
		Handle("tasks/get", forTask(task("completed", "ttl"))).
		Handle("tasks/cancel", forTask(task("cancelled", "ttl"))).
		Handle("tasks/list", fixture.Returns(rpc.F(`{"tasks":[%s]}`, task("working", "ttl")))).
		Handle("tasks/result", forTask(rpc.F(`{"content":[{"type":"text","text":%q}],`+
			`"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"t1"}}}`, name)))
}

// addModernTasks adds a server whose tool "job" runs only as a task of the extension.
func (r *rig) addModernTasks(name, transport string) *fixture.Server {
	s := fixture.New(modern)
	s.Capabilities = s.Capabilities.With("extensions", `{"`+tasksExtension+`":{}}`)
	s.Tool("job", func(q *fixture.Request) {
		if q.Capabilities().Get("extensions", tasksExtension) == "" {
			q.Send(rpc.F(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32021,"message":"job runs only as a task",`+
				`"data":{"requiredCapabilities":{"extensions":{%q:{}}}}}}`, q.ID, tasksExtension))
			return
		}
		q.Reply(task("working", "ttlMs").With("pollIntervalMs", "10").With("resultType", `"task"`))
	})
	return r.attach(name, s, transport).
		Handle("tasks/get", forTask(task("completed", "ttlMs").With("result", rpc.F(`{"content":[{"type":"text","text":%q}]}`, name)))).
		Handle("tasks/update", forTask("{}")).Handle("tasks/cancel", forTask("{}"))
}

func TestLegacyTasks(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP}, func(t *testing.T, r *rig, p peer) {
		r.addLegacyTasks("a", p.Transport)
		r.addLegacyTasks("b", p.Transport)
		c := r.connect(p)
		equal(t, "capability", c.Opening.Result.Get("capabilities", "tasks", "requests", "tools", "call"), "{}")
		var ids []string
		for _, name := range []string{"a", "b"} {
			id := succeeds(t, c.Request("tools/call", rawclient.ToolParams(name+"-job", "{}").With("task", "{}"))).Get("task", "taskId")
			ids = append(ids, id.Text())
			about := rpc.F(`{"taskId":%s}`, id)
			equal(t, "tasks/get", succeeds(t, c.Request("tasks/get", about)).Get("taskId"), id)
			result := c.Request("tasks/result", about)
			equal(t, "tasks/result", result.Text(), name)
			equal(t, "related task", result.Result.Get("_meta", "io.modelcontextprotocol/related-task", "taskId"), id)
			equal(t, "tasks/cancel", succeeds(t, c.Request("tasks/cancel", about)).Get("status"), `"cancelled"`)
		}
		equal(t, "tasks/list", strings.Join(field(succeeds(t, c.Request("tasks/list", "")).Get("tasks"), "taskId"), " "), strings.Join(ids, " "))
		failsWith(t, c.Request("tasks/get", `{"taskId":"t1"}`), -32602)
		if p.Transport == overHTTP {
			stranger := r.connect(p)
			failsWith(t, stranger.Request("tasks/result", rpc.F(`{"taskId":%q}`, ids[0])), -32602)
			equal(t, "another client's list", succeeds(t, stranger.Request("tasks/list", "")).Get("tasks"), "[]")
		}
	})
}

func TestModernTasks(t *testing.T) {
	each(t, []peer{modernStdio, modernHTTP}, func(t *testing.T, r *rig, p peer) {
		r.addModernTasks("a", p.Transport)
		r.addModernTasks("b", p.Transport)
		c := r.connectAs(p, rawclient.Options{Capabilities: `{"extensions":{"` + tasksExtension + `":{}}}`})
		equal(t, "capability", c.Opening.Result.Get("capabilities", "extensions", tasksExtension), "{}")
		for _, name := range []string{"a", "b"} {
			created := succeeds(t, c.CallTool(name+"-job", "{}"))
			equal(t, "result type", created.Get("resultType"), `"task"`)
			about := rpc.F(`{"taskId":%s}`, created.Get("taskId"))
			got := succeeds(t, c.Request("tasks/get", about))
			equal(t, "task id", got.Get("taskId"), created.Get("taskId"))
			equal(t, "result", got.Get("result", "content", "0", "text").Text(), name)
			succeeds(t, c.Request("tasks/update", about.With("inputResponses", "{}")))
			succeeds(t, c.Request("tasks/cancel", about))
		}
		failsWith(t, c.Request("tasks/get", `{"taskId":"t1"}`), -32602)
	})
}

func TestRequiredTaskIsPolledAcrossDesigns(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.addLegacyTasks("old", overStdio)
		r.addModernTasks("new", overStdio)
		for tool, front := range map[string]peer{"old": modernHTTP, "new": legacyHTTP} {
			if reply := r.connect(front).CallTool(tool+"-job", "{}"); reply.Text() != tool {
				t.Errorf("%s got %s", front, reply)
			}
		}
	})
}

func TestAModernClientListensToItsTask(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		listens := make(gate, 8)
		r.addModernTasks("s", overStdio).Handle("subscriptions/listen", func(q *fixture.Request) {
			if q.Params.Get("notifications", "taskIds") != "" {
				listens <- q
			}
			q.Default()
		})
		c := r.connectAs(modernHTTP, rawclient.Options{Capabilities: `{"extensions":{"` + tasksExtension + `":{}}}`})
		id := succeeds(t, c.CallTool("s-job", "{}")).Get("taskId")
		listen(t, c, rpc.F(`{"taskIds":[%s,"t1"]}`, id))
		agreed := c.Received("notifications/subscriptions/acknowledged")[0].Params.Get("notifications", "taskIds")
		equal(t, "tasks agreed to", agreed, rpc.Array(id))

		q := listens.Next(t)
		equal(t, "tasks that the server was asked for", q.Params.Get("notifications", "taskIds"), `["t1"]`)
		settle()
		q.Notify("notifications/tasks", task("working", "ttlMs").WithMeta(rpc.MetaSubscription, q.ID))
		equal(t, "the task in the report", awaitMessage(t, &c.Transcript, "notifications/tasks").Params.Get("taskId"), id)
	})
}

func TestAServerSeesOnlyTheClientsTasksThatWereMadeForIt(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		a, b := r.add("a", legacyStdio), r.add("b", legacyStdio)
		c := r.connectAs(legacyStdio, rawclient.Options{
			Capabilities: `{"sampling":{},"tasks":{"list":{},"requests":{"sampling":{"createMessage":{}}}}}`,
			Answer: func(method string, _ rpc.JSON) rpc.JSON {
				switch method {
				case sampling:
					return rpc.F(`{"task":%s,%q:1}`, task("working", "ttl"), unchecked) // the audit expects a sample
				case "tasks/list":
					return rpc.F(`{"tasks":[%s]}`, task("working", "ttl"))
				}
				return task("completed", "ttl")
			},
		})
		echoes(t, c, "a-echo")
		owner, other := a.Live()[0], b.Live()[0]
		const about = `{"taskId":"t1"}`
		equal(t, "the new task", succeeds(t, owner.Ask(sampling, samplingParams.With("task", "{}"))).Get("task", "taskId"), `"t1"`)
		equal(t, "its status", succeeds(t, owner.Ask("tasks/get", about)).Get("status"), `"completed"`)
		equal(t, "the owner's list", len(succeeds(t, owner.Ask("tasks/list", "{}")).Get("tasks").Items()), 1)
		failsWith(t, other.Ask("tasks/get", about), -32602)
		equal(t, "the other's list", succeeds(t, other.Ask("tasks/list", "{}")).Get("tasks"), "[]")

		c.Notify("notifications/tasks/status", task("completed", "ttl"))
		awaitMessage(t, &a.Transcript, "notifications/tasks/status")
		equal(t, "reports to the other", len(b.Received("notifications/tasks/status")), 0)
	})
}
