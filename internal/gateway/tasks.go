package gateway

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// sessionTasks are the tasks of 2025-11-25 that a session has part in. The session's lock covers them.
type sessionTasks struct {
	onServers map[string]map[string]taskRef // by server, then the server's id
	onClient  map[string]string             // the server that each was made for, by the client's id
}

// A taskRef is what a client's id of a task stands for.
type taskRef struct {
	server, id string
	tool       string // the offered name of the tool whose result it gives, if that must be adapted
}

// resultRuleOf returns what a task of the tool, which may be nil, must remember.
func resultRuleOf(tool *menu.Tool) string {
	if tool == nil || !tool.Adapts() {
		return ""
	}
	return tool.Name
}

// sealTask makes the id that a client sees. It names the server, and is signed
// for one session; a modern client has none, so for it the id and its user are the key.
func (s *session) sealTask(ref taskRef) string {
	plain := ref.server + "\x00" + ref.tool + "\x00" + ref.id
	mac := hmac.New(sha256.New, s.gateway.taskKey)
	mac.Write([]byte(s.id + "\x00" + s.profile + "\x00" + strconv.Quote(s.userID) + plain))
	return s.gateway.options.Replicas.Tag(base64.RawURLEncoding.EncodeToString([]byte(plain)) + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:16]))
}

var errUnknownTask = wire.Errorf(wire.CodeInvalidParams, "unknown task; it is another client's, or from before maitre started")

func (s *session) openTask(sealed string) (ref taskRef, err error) {
	_, untagged := s.gateway.options.Replicas.Untag(sealed)
	encoded, _, _ := strings.Cut(untagged, ".")
	plain, _ := base64.RawURLEncoding.DecodeString(encoded)
	var rest string
	ref.server, rest, _ = strings.Cut(string(plain), "\x00")
	ref.tool, ref.id, _ = strings.Cut(rest, "\x00")
	if !hmac.Equal([]byte(sealed), []byte(s.sealTask(ref))) {
		return taskRef{}, errUnknownTask
	}
	return ref, nil
}

// wrapTaskID seals the taskId of an object for a client of 2025-11-25. It names no tool, since a
// server may mention a task before the call that made it has ended; the session remembers that.
func (s *session) wrapTaskID(server string, task wire.Value) wire.Value {
	return task.Update("taskId", func(id wire.Value) wire.Value { return wire.String(s.sealTask(taskRef{server: server, id: id.Text()})) })
}

// unwrapTaskID undoes wrapTaskID, and gives nil for a task that is not this session's on this server.
func (s *session) unwrapTaskID(server string, task wire.Value) wire.Value {
	ref, err := s.openTask(task.Get("taskId").Text())
	if err != nil || ref.server != server {
		return nil
	}
	return task.With("taskId", wire.String(ref.id))
}

func updateRelatedTask(v wire.Value, change func(wire.Value) wire.Value) wire.Value {
	return v.Update("_meta", func(meta wire.Value) wire.Value { return meta.Update(wire.MetaRelatedTask, change) })
}

func (s *session) wrapRelatedTask(peer bridge.Peer, server string, v wire.Value) wire.Value {
	return updateRelatedTask(v, func(task wire.Value) wire.Value {
		if peer.Revision != wire.Rev20251125 {
			return nil // maitre runs the task for it
		}
		return s.wrapTaskID(server, task)
	})
}

func (s *session) unwrapRelatedTask(server string, answer wire.Value) wire.Value {
	return updateRelatedTask(answer, func(task wire.Value) wire.Value {
		if s.clientTaskServer(task.Get("taskId").Text()) == server {
			return task
		}
		return s.unwrapTaskID(server, task)
	})
}

// adoptTask notes a new task of 2025-11-25 as this session's.
func (s *session) adoptTask(server, tool string, result wire.Value) wire.Value {
	s.mu.Lock()
	if s.tasks.onServers == nil {
		s.tasks.onServers = map[string]map[string]taskRef{}
	}
	if s.tasks.onServers[server] == nil {
		s.tasks.onServers[server] = map[string]taskRef{}
	}
	id := result.Get("task", "taskId").Text()
	s.tasks.onServers[server][id] = taskRef{server, id, tool}
	s.mu.Unlock()
	result = result.Update("task", func(task wire.Value) wire.Value { return s.wrapTaskID(server, task) })
	return s.wrapRelatedTask(s.legacyPeer(), server, result)
}

func (r *request) needTasksExtension() error {
	if !r.peer.Revision.Modern() || bridge.HasTasksExtension(r.peer.Capabilities) {
		return nil
	}
	return wire.Errorf(wire.CodeMissingCapability, "the request must declare the extension %s", wire.ExtensionTasks).
		WithData(wire.EmptyObject.With("requiredCapabilities", bridge.WithTasksExtension(nil, true)))
}

func (r *request) relayTask(ctx context.Context) (wire.Value, error) {
	if err := r.needTasksExtension(); err != nil {
		return nil, err
	}
	ref, err := r.session.openTask(r.params.Get("taskId").Text())
	if err != nil {
		return nil, err
	}
	r.look()
	result, err := r.forwardTo(ctx, ref.server, "taskId", wire.String(ref.id))
	switch {
	case err != nil:
	case r.message.Method == wire.TasksResult:
		result, err = r.adoptedResult(ref, result)
	default:
		result, err = r.offerTask(ref, result)
	}
	if err != nil {
		return nil, err
	}
	return r.session.wrapRelatedTask(r.peer, ref.server, result), nil
}

// adoptedResult is taskResult for a task of 2025-11-25, whose tool the session remembers.
func (r *request) adoptedResult(ref taskRef, result wire.Value) (wire.Value, error) {
	r.session.mu.Lock()
	ref, own := r.session.tasks.onServers[ref.server][ref.id]
	r.session.mu.Unlock()
	if !own {
		return nil, errUnknownTask
	}
	return r.taskResult(ref, result)
}

// taskResult does to a task's result what is done to a call's.
func (r *request) taskResult(ref taskRef, result wire.Value) (wire.Value, error) {
	if ref.tool != "" {
		tool := r.menu.Tool(ref.tool)
		if tool == nil {
			return nil, wire.Errorf(wire.CodeInvalidParams, "the task's result is withheld, since its tool %s is no longer offered", ref.tool)
		}
		result = tool.Adapt(result)
	}
	return r.offerURIs(ref.server, wire.ToolsCall, result), nil
}

// offerTask gives a task's state as the client may see it. Beside an error, it is that state without its result.
func (r *request) offerTask(ref taskRef, task wire.Value) (offered wire.Value, err error) {
	task = task.Update("result", func(result wire.Value) wire.Value {
		result, err = r.taskResult(ref, result)
		return result
	})
	return task.Update("taskId", func(wire.Value) wire.Value { return wire.String(r.session.sealTask(ref)) }), err
}

func (r *request) watchTask(ctx context.Context, sealed string, tell func(string, wire.Value)) (stop func(), err error) {
	ref, err := r.session.openTask(sealed)
	if err != nil {
		return nil, err
	}
	r.look()
	frozen := *r // events come on the server's goroutine
	return r.watch(ctx, ref.server, upstream.Topic{Task: ref.id}, func(method string, params wire.Value) {
		task, _ := frozen.offerTask(ref, params) // tasks/get says why a result is missing
		tell(method, task)
	})
}

// listTasks shows only the session's own tasks, since a shared server lists everybody's.
func (r *request) listTasks(ctx context.Context) (wire.Value, error) {
	s := r.session
	s.mu.Lock()
	servers := slices.Sorted(maps.Keys(s.tasks.onServers))
	s.mu.Unlock()
	r.look()
	var tasks []wire.Value
	for _, server := range servers {
		// A server that is down or cannot list has no tasks to show.
		_ = upstream.EachPage(func(params wire.Object) (wire.Value, error) {
			page, err := r.forwardTo(ctx, server, "cursor", params.Get("cursor"))
			s.mu.Lock()
			defer s.mu.Unlock()
			for _, task := range page.Get("tasks").Items() {
				if _, own := s.tasks.onServers[server][task.Get("taskId").Text()]; own {
					tasks = append(tasks, s.wrapTaskID(server, task))
				}
			}
			return page, err
		})
	}
	return wire.EmptyObject.With("tasks", wire.Array(tasks...)), nil
}

// A client of 2025-11-25 may run a server's question as a task of its own. A server may see only those made for it.

func (s *session) clientTaskServer(id string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tasks.onClient[id]
}

func (s *session) checkClientTask(q upstream.Question) error {
	if strings.HasPrefix(q.Method, "tasks/") && q.Method != wire.TasksList && s.clientTaskServer(q.Params.Get("taskId").Text()) != q.Server {
		return wire.Errorf(wire.CodeInvalidParams, "unknown task")
	}
	return nil
}

func (s *session) vetClientTasks(q upstream.Question, answer wire.Value) wire.Value {
	if q.Method == wire.TasksList {
		return answer.Update("tasks", func(tasks wire.Value) wire.Value {
			return tasks.MapItems(func(task wire.Value) wire.Value {
				if s.clientTaskServer(task.Get("taskId").Text()) != q.Server {
					return nil
				}
				return task
			})
		})
	}
	if id := answer.Get("task", "taskId"); id != nil && q.Params.Get("task") != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.tasks.onClient == nil {
			s.tasks.onClient = map[string]string{}
		}
		s.tasks.onClient[id.Text()] = q.Server
	}
	return answer
}
