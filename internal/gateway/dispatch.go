package gateway

import (
	"context"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// A method serves one kind of request, for the clients whose revisions lie between from and to.
type method struct {
	serve    func(context.Context, *request) (wire.Value, error)
	from, to wire.Revision
}

// methods lists every request that a client can make.
func (g *Gateway) methods() map[string]method {
	const first, lastLegacy, withTasks, modern = wire.Revision(""), wire.LatestLegacy, wire.Rev20251125, wire.Latest
	return map[string]method{
		wire.ToolsCall:     {g.calls.callTool, first, modern},
		wire.PromptsGet:    {getPrompt, first, modern},
		wire.ResourcesRead: {readResource, first, modern},
		wire.Complete:      {complete, first, modern},
		wire.ToolsList:     {g.list, first, modern},
		wire.PromptsList:   {g.list, first, modern},
		wire.ResourcesList: {g.list, first, modern},
		wire.TemplatesList: {g.list, first, modern},
		wire.Initialize:    {initialize, first, lastLegacy},
		wire.Ping:          {func(context.Context, *request) (wire.Value, error) { return wire.EmptyObject, nil }, first, lastLegacy},
		wire.SetLevel:      {setLevel, first, lastLegacy},
		wire.Subscribe:     {subscribe, first, lastLegacy},
		wire.Unsubscribe:   {unsubscribe, first, lastLegacy},
		wire.TasksList:     {listTasks, withTasks, withTasks},
		wire.TasksResult:   {relayTask, withTasks, withTasks},
		wire.TasksGet:      {relayTask, withTasks, modern},
		wire.TasksCancel:   {relayTask, withTasks, modern},
		wire.TasksUpdate:   {relayTask, modern, modern},
		wire.Discover:      {discover, modern, modern},
		wire.Listen:        {listen, modern, modern},
	}
}

// dispatch runs the request's method, and gives the result the form of the client's era.
func (g *Gateway) dispatch(r *request) (result wire.Value, err error) {
	defer r.releaseServers()
	defer r.recovered(&err)
	name, revision := r.message.Method, r.peer.Revision
	m, known := g.byMethod[name]
	if !known || revision < m.from || revision > m.to {
		return nil, wire.Errorf(wire.CodeMethodNotFound, "maitre has no method %q in revision %s", name, revision)
	}
	if !revision.Modern() {
		if name != wire.Initialize && name != wire.Ping {
			r.session.introduce(r.peer, false)
			r.session.endHandshake()
		}
		return m.serve(r.ctx, r)
	}
	r.session.introduce(r.peer, false)
	switch {
	case isList(name):
		return m.serve(r.ctx, r) // it gives itself that form, without reading through a long list
	case g.parking.holds(r):
		result, err = g.parking.resume(r)
	case bridge.Asks(name) && r.peer.Askable():
		result, err = g.parking.run(r, m)
	default:
		result, err = m.serve(r.ctx, r)
	}
	if err != nil {
		return nil, err
	}
	return toModern(r, result), nil
}

// toModern also stops a cache between maitre and its clients from showing one user's list or read to another.
func toModern(r *request, result wire.Value) wire.Value {
	result = bridge.ToModern(r.message.Method, result, upstream.Identity())
	if r.user == nil || r.message.Method == wire.ToolsCall || !result.Get("cacheScope").Is("public") {
		return result
	}
	return result.With("cacheScope", wire.String("private"))
}

func isList(method string) bool {
	return method == wire.ToolsList || method == wire.PromptsList || method == wire.ResourcesList || method == wire.TemplatesList
}
