package upstream

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const done rpc.JSON = `{"content":[{"type":"text","text":"done"}]}`

// modernTask adds a tool, job, that runs only as a task. Its polls get the states in turn, and then the last again.
func (r *rig) modernTask(states ...rpc.JSON) *fixture.Server {
	var polls atomic.Int32
	return r.add("s", modernStdio, "timeout: 5s", "max_timeout: 10s").Tool("job", func(q *fixture.Request) {
		if bridge.HasTasksExtension(wire.Value(q.Capabilities())) {
			q.Reply(`{"resultType":"task","taskId":"t1","status":"working"}`)
			return
		}
		q.Send(rpc.F(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32021,"message":"tasks","data":{"requiredCapabilities":%s}}}`,
			q.ID, bridge.WithTasksExtension(nil, true)))
	}).Handle(wire.TasksGet, func(q *fixture.Request) { q.Reply(states[min(int(polls.Add(1)), len(states))-1]) }).
		Handle(wire.TasksUpdate, fixture.Returns("{}"))
}

func TestAModernTaskIsPolledForAClientWithoutTasks(t *testing.T) {
	bubble(t, func(r *rig) {
		const asking = `{"status":"input_required","pollIntervalMs":2000,"inputRequests":{"q":{"method":"elicitation/create"}}}`
		s := r.modernTask(`{"status":"working"}`, asking, asking, `{"status":"completed","result":`+done+`}`)
		c := newClient(legacy, "ann")
		c.think = time.Hour
		got := c.call(r.Context(), r.ready(), "job", "{}")
		equal(r, "result", got.text, "done")
		equal(r, "the wait", got.took, time.Hour+4500*time.Millisecond)
		equal(r, "questions", len(c.asked.all()), 1)
		equal(r, "answer", string(s.Received(wire.TasksUpdate)[0].Params.Get("inputResponses", "q")), answerOf("ann", wire.Elicit))
	})
}

func TestAModernTaskThatGivesNoResult(t *testing.T) {
	for _, c := range []struct {
		state   rpc.JSON
		want    string
		cancels int
	}{
		{`{"status":"failed","error":{"code":-32603,"message":"oops"}}`, "oops", 0},
		{`{"status":"cancelled"}`, "ended without a result", 1},
		{`{"status":"working"}`, "max_timeout", 1},
	} {
		bubble(t, func(r *rig) {
			s := r.modernTask(c.state)
			r.fails(r.call(r.ready(), "job").err, c.want)
			synctest.Wait()
			equal(r, "cancellations", len(s.Received(wire.TasksCancel)), c.cancels)
		})
	}
}

func (r *rig) legacyTask() *fixture.Server {
	return r.add("s", legacyStdio, "timeout: 5s").Tool("job", fixture.Returns(`{"task":{"taskId":"t1","status":"working"}}`)).
		Handle(wire.TasksResult, fixture.Returns(done.WithMeta(wire.MetaRelatedTask, `{"taskId":"t1"}`)))
}

func TestALegacyTaskIsRunForAClientWithoutTasks(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.legacyTask()
		in, request := r.ready(), newClient(modern, "ann").toolCall("job", "{}")
		request.NeedsTask = true
		equal(r, "result", rpc.JSON(send(r.Context(), in, request).result), done)
		equal(r, "task", s.Received(wire.ToolsCall)[0].Params.Get("task"), "{}")

		s.Handle(wire.TasksResult, fixture.Hang)
		r.fails(send(r.Context(), in, request).err, "timed out")
		synctest.Wait()
		equal(r, "cancelled", s.Received(wire.TasksCancel)[0].Params.Get("taskId").Text(), "t1")
	})
}

func TestALegacyTasksMessagesReachOnlyTheClientThatMadeIt(t *testing.T) {
	bubble(t, func(r *rig) {
		s := r.legacyTask().Tool("hold", fixture.Hang)
		in, ann, bob := r.ready(), newClient(legacy, "ann"), newClient(legacy, "bob")
		r.must(send(r.Context(), in, ann.request(wire.ToolsCall, `{"name":"job","task":{},"_meta":{"progressToken":"mine"}}`)).err)
		bob.begin(r.Context(), in, "hold")
		tell := func(method string, params rpc.JSON) {
			s.Live()[0].Send(rpc.Request("", method, params))
			synctest.Wait()
		}
		progress := rpc.F(`{"progressToken":%s}`, s.Received(wire.ToolsCall)[0].Params.Get("_meta", "progressToken"))
		tell(wire.Progress, progress)
		tell(wire.TaskStatus, `{"taskId":"t1","status":"completed"}`)
		tell(wire.Progress, progress)
		tell(wire.TaskStatus, `{"taskId":"unknown"}`)
		in.Forget(ann)
		tell(wire.TaskStatus, `{"taskId":"t1"}`)
		equal(r, "ann", ann.heard.String(),
			`[notifications/progress {"progressToken":"mine"} notifications/tasks/status {"taskId":"t1","status":"completed"}]`)
		equal(r, "bob", bob.heard.String(), "[]")
	})
}
