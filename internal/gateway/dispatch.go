package gateway

import (
	"context"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

type method func(*request, context.Context) (wire.Value, error)

// methodFor returns nil for a method that the client's revision does not have.
func methodFor(name string, revision wire.Revision) method {
	switch name {
	case wire.ToolsCall:
		return (*request).callTool
	case wire.PromptsGet:
		return (*request).getPrompt
	case wire.ResourcesRead:
		return (*request).readResource
	case wire.Complete:
		return (*request).complete
	}
	if isList(name) {
		return (*request).list
	}
	if revision.Modern() {
		return modernMethod(name)
	}
	return legacyMethod(name, revision)
}

func modernMethod(name string) method {
	switch name {
	case wire.Discover:
		return (*request).discover
	case wire.Listen:
		return (*request).listen
	case wire.TasksGet, wire.TasksUpdate, wire.TasksCancel:
		return (*request).relayTask
	}
	return nil
}

func legacyMethod(name string, revision wire.Revision) method {
	switch name {
	case wire.Initialize:
		return (*request).initialize
	case wire.Ping:
		return func(*request, context.Context) (wire.Value, error) { return wire.EmptyObject, nil }
	case wire.SetLevel:
		return (*request).setLevel
	case wire.Subscribe:
		return (*request).subscribe
	case wire.Unsubscribe:
		return (*request).unsubscribe
	case wire.TasksGet, wire.TasksResult, wire.TasksCancel:
		if revision == wire.Rev20251125 {
			return (*request).relayTask
		}
	case wire.TasksList:
		if revision == wire.Rev20251125 {
			return (*request).listTasks
		}
	}
	return nil
}

// dispatch runs the request's method, and gives the result the form of the client's era.
func (r *request) dispatch() (result wire.Value, err error) {
	defer r.releaseServers()
	defer r.recovered(&err)
	name := r.message.Method
	run := methodFor(name, r.peer.Revision)
	if run == nil {
		return nil, wire.Errorf(wire.CodeMethodNotFound, "maitre has no method %q in revision %s", name, r.peer.Revision)
	}
	if !r.peer.Revision.Modern() {
		if name != wire.Initialize && name != wire.Ping {
			r.session.introduce(r.peer, false)
			r.session.endHandshake()
		}
		return run(r, r.ctx)
	}
	r.session.introduce(r.peer, false)
	switch {
	case isList(name):
		return run(r, r.ctx) // it gives itself that form, without reading through a long list
	case r.resumesParkedCall():
		result, err = r.resume()
	case bridge.Asks(name) && r.peer.Askable():
		result, err = r.runParkable(run)
	default:
		result, err = run(r, r.ctx)
	}
	if err != nil {
		return nil, err
	}
	return r.toModern(result), nil
}

func (r *request) toModern(result wire.Value) wire.Value {
	return r.keepPrivate(bridge.ToModern(r.message.Method, result, upstream.Identity()))
}

func isList(method string) bool {
	return method == wire.ToolsList || method == wire.PromptsList || method == wire.ResourcesList || method == wire.TemplatesList
}

// text returns a string that the method cannot do without.
func (r *request) text(key string) (string, error) {
	value := r.params.Get(key)
	if !value.IsString() {
		return "", wire.Errorf(wire.CodeInvalidParams, "%s needs params.%s, a string", r.message.Method, key)
	}
	return value.Text(), nil
}
