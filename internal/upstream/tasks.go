package upstream

import (
	"context"
	"errors"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// The two designs of tasks (MCP 2025-11-25, basic/utilities/tasks, and SEP-2663) do not interoperate.
// Where a tool needs the design that the client lacks, the task is run here
// and the client gets a plain result.

func (k *caller) runLegacyTask(ctx context.Context, request *Request) (*wire.Message, error) {
	// Progress that comes after this reply would reach the client outside its call.
	meta := bridge.WithoutKeys(request.Params.Get("_meta"), wire.MetaProgressToken)
	created, err := k.exchange(ctx, request.with("task", wire.EmptyObject).with("_meta", meta))
	if err != nil {
		return nil, err
	}
	id := created.Result.Get("task", "taskId")
	if id == nil {
		return created, nil
	}
	defer func() {
		if c := k.supervisor.state.live(); c != nil {
			c.routes.remove(routeKey{routeTask, id.Text()})
		}
	}()
	reply, err := k.exchange(ctx, request.followUp(wire.TasksResult, wire.Object{}.Set("taskId", id)))
	if err != nil {
		k.cancelTask(request, id, err)
		return nil, err
	}
	reply.Result = withoutMeta(reply.Result, wire.MetaRelatedTask)
	return reply, nil
}

func (k *caller) runModernTask(ctx context.Context, request *Request) (*wire.Message, error) {
	able := *request
	able.Peer.Capabilities = bridge.WithTasksExtension(request.Peer.CapabilitiesFor(true), true)
	able.Peer.Revision = wire.Latest
	created, err := k.exchange(ctx, &able)
	if err != nil || !created.Result.Get("resultType").Is(bridge.Task) {
		return created, err
	}
	id := created.Result.Get("taskId")
	result, err := k.pollTask(ctx, &able, id)
	if err != nil {
		k.cancelTask(&able, id, err)
		return nil, err
	}
	return wire.Success(created.ID, result), nil
}

func (k *caller) pollTask(ctx context.Context, request *Request, id wire.Value) (wire.Value, error) {
	limit := max(k.server().MaxTimeout, k.server().Timeout)
	answered := map[string]bool{}
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
		reply, err := k.exchange(ctx, request.followUp(wire.TasksGet, wire.Object{}.Set("taskId", id)))
		if err != nil {
			return nil, err
		}
		task := reply.Result.Object()
		switch status := task.Get("status"); {
		case status.Is("completed") && task.Get("result").IsObject():
			return task.Get("result"), nil
		case status.Is("failed"):
			return nil, wire.DecodeError(task.Get("error"))
		case isFinal(status):
			return nil, k.log.failure(errors.New("its task ended without a result"))
		}
		asked := time.Now()
		if err := k.answerTask(ctx, request, id, task.Get("inputRequests"), answered); err != nil {
			return nil, err
		}
		deadline = deadline.Add(time.Since(asked))
		interval, ok := task.Get("pollIntervalMs").Int()
		if !ok {
			interval = 500
		}
		if !pause(ctx, time.Duration(min(max(interval, 10), 60_000))*time.Millisecond) {
			return nil, context.Cause(ctx)
		}
	}
	return nil, k.log.failure(&timeoutError{"max_timeout", limit})
}

func (k *caller) answerTask(ctx context.Context, request *Request, id, questions wire.Value, answered map[string]bool) error {
	var fresh wire.Object
	for question := range questions.Members() {
		if key := question.Key.Text(); !answered[key] {
			answered[key], fresh = true, append(fresh, question)
		}
	}
	if fresh == nil {
		return nil
	}
	answers, err := k.askAll(ctx, request, fresh)
	if err == nil {
		_, err = k.exchange(ctx, request.followUp(wire.TasksUpdate, wire.Object{}.Set("taskId", id).Set("inputResponses", answers)))
	}
	return err
}

// cancelTask stops a task that nobody waits for any more, unless it ended by itself.
func (k *caller) cancelTask(request *Request, id wire.Value, cause error) {
	c := k.supervisor.state.live()
	if c == nil || wire.CodeOf(cause) != 0 {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(k.supervisor.ctx, postTimeout)
		defer cancel()
		_, _ = c.roundTrip(ctx, c.hello.revision, &Request{Method: wire.TasksCancel, Params: wire.Object{}.Set("taskId", id), Peer: request.Peer})
	}()
}
