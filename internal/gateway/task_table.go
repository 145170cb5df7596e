package gateway

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// A taskTable gives a session's tasks their ids, and knows those of 2025-11-25 that it has part in (2025-11-25, Tasks).
type taskTable struct {
	owner *session // whose ids they are

	mu        sync.Mutex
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

// signTask makes the id that a client sees. It names the server, and is signed
// for one session; a modern client has none, so for it the id and its user are the key.
func (t *taskTable) signTask(ref taskRef) string {
	plain := ref.server + "\x00" + ref.tool + "\x00" + ref.id
	mac := hmac.New(sha256.New, t.owner.gateway.taskKey)
	mac.Write([]byte(t.owner.id + "\x00" + t.owner.Profile + "\x00" + strconv.Quote(t.owner.UserID) + plain))
	return t.owner.gateway.options.Replicas.Tag(base64.RawURLEncoding.EncodeToString([]byte(plain)) + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:16]))
}

var errUnknownTask = wire.Errorf(wire.CodeInvalidParams, "unknown task; it is another client's, or from before maitre started")

func (t *taskTable) verifyTask(signed string) (ref taskRef, err error) {
	_, untagged := t.owner.gateway.options.Replicas.Untag(signed)
	encoded, _, _ := strings.Cut(untagged, ".")
	plain, _ := base64.RawURLEncoding.DecodeString(encoded)
	var rest string
	ref.server, rest, _ = strings.Cut(string(plain), "\x00")
	ref.tool, ref.id, _ = strings.Cut(rest, "\x00")
	if !hmac.Equal([]byte(signed), []byte(t.signTask(ref))) {
		return taskRef{}, errUnknownTask
	}
	return ref, nil
}

// wrapTaskID signs the taskId of an object for a client of 2025-11-25. It names no tool, since a
// server may mention a task before the call that made it has ended; the session remembers that.
func (t *taskTable) wrapTaskID(server string, task wire.Value) wire.Value {
	return task.Update("taskId", func(id wire.Value) wire.Value { return wire.String(t.signTask(taskRef{server: server, id: id.Text()})) })
}

// unwrapTaskID undoes wrapTaskID, and gives nil for a task that is not this session's on this server.
func (t *taskTable) unwrapTaskID(server string, task wire.Value) wire.Value {
	ref, err := t.verifyTask(task.Get("taskId").Text())
	if err != nil || ref.server != server {
		return nil
	}
	return task.With("taskId", wire.String(ref.id))
}

func updateRelatedTask(v wire.Value, change func(wire.Value) wire.Value) wire.Value {
	return v.Update("_meta", func(meta wire.Value) wire.Value { return meta.Update(wire.MetaRelatedTask, change) })
}

func (t *taskTable) wrapRelatedTask(peer bridge.Peer, server string, v wire.Value) wire.Value {
	return updateRelatedTask(v, func(task wire.Value) wire.Value {
		if peer.Revision != wire.Rev20251125 {
			return nil // maitre runs the task for it
		}
		return t.wrapTaskID(server, task)
	})
}

func (t *taskTable) unwrapRelatedTask(server string, answer wire.Value) wire.Value {
	return updateRelatedTask(answer, func(task wire.Value) wire.Value {
		if t.clientTaskServer(task.Get("taskId").Text()) == server {
			return task
		}
		return t.unwrapTaskID(server, task)
	})
}

// adoptTask notes a new task of 2025-11-25 as this session's.
func (t *taskTable) adoptTask(server, tool string, result wire.Value) wire.Value {
	t.mu.Lock()
	if t.onServers == nil {
		t.onServers = map[string]map[string]taskRef{}
	}
	if t.onServers[server] == nil {
		t.onServers[server] = map[string]taskRef{}
	}
	id := result.Get("task", "taskId").Text()
	t.onServers[server][id] = taskRef{server, id, tool}
	t.mu.Unlock()
	result = result.Update("task", func(task wire.Value) wire.Value { return t.wrapTaskID(server, task) })
	return t.wrapRelatedTask(t.owner.handshake.peer(), server, result)
}

// adopted returns the session's task of 2025-11-25 that has the server's id.
func (t *taskTable) adopted(server, id string) (ref taskRef, known bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ref, known = t.onServers[server][id]
	return ref, known
}

func (t *taskTable) servers() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Sorted(maps.Keys(t.onServers))
}

// A client of 2025-11-25 may run a server's question as a task of its own. A server may see only those made for it.

func (t *taskTable) clientTaskServer(id string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.onClient[id]
}

func (t *taskTable) checkClientTask(q upstream.Question) error {
	if strings.HasPrefix(q.Method, "tasks/") && q.Method != wire.TasksList && t.clientTaskServer(q.Params.Get("taskId").Text()) != q.Server {
		return wire.Errorf(wire.CodeInvalidParams, "unknown task")
	}
	return nil
}

func (t *taskTable) filterClientTasks(q upstream.Question, answer wire.Value) wire.Value {
	if q.Method == wire.TasksList {
		return answer.Update("tasks", func(tasks wire.Value) wire.Value {
			return tasks.MapItems(func(task wire.Value) wire.Value {
				if t.clientTaskServer(task.Get("taskId").Text()) != q.Server {
					return nil
				}
				return task
			})
		})
	}
	if id := answer.Get("task", "taskId"); id != nil && q.Params.Get("task") != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.onClient == nil {
			t.onClient = map[string]string{}
		}
		t.onClient[id.Text()] = q.Server
	}
	return answer
}
