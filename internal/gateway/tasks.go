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

	"github.com/maitre-mcp/maitre/internal/bridge"
	"github.com/maitre-mcp/maitre/internal/upstream"
	"github.com/maitre-mcp/maitre/internal/wire"
)

// sessionTasks are the tasks of 2025-11-25 that a session has part in. The session's lock covers them.
type sessionTasks struct {
	onServers map[string]map[string]bool // by server, then the server's id
	onClient  map[string]string          // the server that each was made for, by the client's id
}

// sealTask makes the id that a client sees. It names the server, and is signed
// for one session; a modern client has none, so for it the id and its user are the key.
func (s *session) sealTask(server, id string) string {
	plain := server + "\x00" + id
	mac := hmac.New(sha256.New, s.gateway.taskKey)
	mac.Write([]byte(s.id + "\x00" + s.profile + "\x00" + strconv.Quote(s.userID) + plain))
	return s.gateway.options.Replicas.Tag(base64.RawURLEncoding.EncodeToString([]byte(plain)) + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:16]))
}

func (s *session) openTask(sealed string) (server, id string, err error) {
	_, untagged := s.gateway.options.Replicas.Untag(sealed)
	encoded, _, _ := strings.Cut(untagged, ".")
	plain, _ := base64.RawURLEncoding.DecodeString(encoded)
	server, id, _ = strings.Cut(string(plain), "\x00")
	if !hmac.Equal([]byte(sealed), []byte(s.sealTask(server, id))) {
		return "", "", wire.Errorf(wire.CodeInvalidParams, "unknown task; it is another client's, or from before maitre started")
	}
	return server, id, nil
}

// wrapTaskID seals the taskId of an object.
func (s *session) wrapTaskID(server string, task wire.Value) wire.Value {
	return task.Update("taskId", func(id wire.Value) wire.Value { return wire.String(s.sealTask(server, id.Text())) })
}

// unwrapTaskID undoes wrapTaskID, and gives nil for a task that is not this session's on this server.
func (s *session) unwrapTaskID(server string, task wire.Value) wire.Value {
	named, id, err := s.openTask(task.Get("taskId").Text())
	if err != nil || named != server {
		return nil
	}
	return task.With("taskId", wire.String(id))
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
func (s *session) adoptTask(server string, result wire.Value) wire.Value {
	s.mu.Lock()
	if s.tasks.onServers == nil {
		s.tasks.onServers = map[string]map[string]bool{}
	}
	if s.tasks.onServers[server] == nil {
		s.tasks.onServers[server] = map[string]bool{}
	}
	s.tasks.onServers[server][result.Get("task", "taskId").Text()] = true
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
	server, id, err := r.session.openTask(r.params.Get("taskId").Text())
	if err != nil {
		return nil, err
	}
	r.look()
	result, err := r.forwardTo(ctx, server, "taskId", wire.String(id))
	if err != nil {
		return nil, err
	}
	if r.message.Method == wire.TasksResult {
		result = r.offerURIs(server, wire.ToolsCall, result)
	} else {
		result = r.offerTask(server, result)
	}
	return r.session.wrapRelatedTask(r.peer, server, result), nil
}

func (r *request) offerTask(server string, task wire.Value) wire.Value {
	task = task.Update("result", func(result wire.Value) wire.Value { return r.offerURIs(server, wire.ToolsCall, result) })
	return r.session.wrapTaskID(server, task)
}

func (r *request) watchTask(ctx context.Context, sealed string, tell func(string, wire.Value)) (stop func(), err error) {
	server, id, err := r.session.openTask(sealed)
	if err != nil {
		return nil, err
	}
	r.look()
	frozen := *r // events come on the server's goroutine
	return r.watch(ctx, server, upstream.Topic{Task: id}, func(method string, params wire.Value) {
		tell(method, frozen.offerTask(server, params))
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
				if s.tasks.onServers[server][task.Get("taskId").Text()] {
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
