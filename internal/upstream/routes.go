package upstream

import (
	"maps"
	"strconv"
	"sync"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const maxRoutes = 1 << 16

// A route ties something that outlives its call to the client that made the
// call: a task of 2025-11-25, its progress token, or a URL elicitation.
type route struct {
	client Channel
	token  wire.Value // the client's progress token
	task   string
}

// A routeTable holds one connection's routes.
type routeTable struct {
	mu     sync.Mutex
	routes map[routeKey]route
}

type routeKey struct {
	kind int
	id   string
}

const (
	routeTask = iota
	routeProgress
	routeElicitation
)

func routeKeyOf(m *wire.Message) (routeKey, bool) {
	switch m.Method {
	case wire.TaskStatus:
		return routeKey{routeTask, m.Params.Get("taskId").Text()}, true
	case wire.ElicitationComplete:
		return routeKey{routeElicitation, m.Params.Get("elicitationId").Text()}, true
	}
	task := m.Params.Get("_meta", wire.MetaRelatedTask, "taskId")
	return routeKey{routeTask, task.Text()}, task != nil
}

func (t *routeTable) add(key routeKey, value route) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if key.id != "" && len(t.routes) < maxRoutes {
		t.routes[key] = value
	}
}

func (t *routeTable) find(key routeKey) (route, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	value, ok := t.routes[key]
	return value, ok
}

// learnFromReply runs before the next message is read, which may already need the route.
func (t *routeTable) learnFromReply(x *exchange, reply *wire.Message) {
	request := x.request
	switch {
	case request.Client == nil:
	case reply.Error != nil:
		for _, elicitation := range reply.Error.Get("data", "elicitations").Items() {
			t.addElicitation(request.Client, request.Peer.Revision, elicitation)
		}
	case request.Method == wire.TasksResult || request.Method == wire.TasksCancel:
		t.endProgress(request.Params.Get("taskId").Text())
	case request.Params.Get("task") != nil:
		task := reply.Result.Get("task", "taskId").Text()
		t.add(routeKey{routeTask, task}, route{client: request.Client})
		if token := request.Params.Get("_meta").Get(wire.MetaProgressToken); token != nil && task != "" {
			t.add(routeKey{routeProgress, strconv.Itoa(int(x.id))}, route{request.Client, token.Compact(), task})
		}
	}
}

func (t *routeTable) addElicitation(client Channel, revision wire.Revision, params wire.Value) {
	if revision == wire.Rev20251125 {
		t.add(routeKey{routeElicitation, params.Get("elicitationId").Text()}, route{client: client})
	}
}

// releaseAfter forgets what a notification has brought to an end.
func (t *routeTable) releaseAfter(m *wire.Message) {
	switch key, _ := routeKeyOf(m); {
	case m.Method == wire.ElicitationComplete:
		t.remove(key)
	case m.Method == wire.TaskStatus && isFinal(m.Params.Get("status")):
		t.endProgress(key.id)
	}
}

func isFinal(status wire.Value) bool {
	return status.Is("completed") || status.Is("failed") || status.Is("cancelled")
}

func (t *routeTable) endProgress(task string) {
	t.drop(func(key routeKey, value route) bool { return key.kind == routeProgress && value.task == task })
}

func (t *routeTable) remove(key routeKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.routes, key)
}

func (t *routeTable) drop(drop func(routeKey, route) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.routes, drop)
}
