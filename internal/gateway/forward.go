package gateway

import (
	"context"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// outbound starts the request that a server gets: the client's, less what was meant for maitre.
func (r *request) outbound(server string) *upstream.Request {
	params := append(make(wire.Object, 0, len(r.params)), r.params...)
	if r.meta != nil {
		params = params.Set("_meta", r.serverMeta(server))
	}
	return &upstream.Request{
		Method: r.message.Method, Params: params, Extra: r.message.Extra, Peer: r.peer,
		Client: r.session, Channel: r.channel, Direct: r.peer.Revision.Modern(), Sent: r.turn.end,
	}
}

func (r *request) serverMeta(server string) wire.Value {
	var meta wire.Object
	for member := range r.meta.Members() {
		if !isForMaitre(member.Key) {
			meta = append(meta, member)
		}
	}
	if len(meta) == 0 {
		return nil
	}
	if related := meta.Get(wire.MetaRelatedTask); related != nil {
		// Only a task of this client's on this server may be named.
		meta = meta.Set(wire.MetaRelatedTask, r.session.unwrapTaskID(server, related))
	}
	return meta.Encode()
}

// isForMaitre reports whether a key of _meta belongs to the client's connection, or is maitre's own.
func isForMaitre(key wire.Value) bool {
	return key.Is(wire.MetaVersion) || key.Is(wire.MetaCapabilities) || key.Is(wire.MetaClientInfo) || key.Is(wire.MetaLogLevel) ||
		strings.HasPrefix(key.Text(), "maitre/")
}

// forward calls a server, and gives its result the names and the form that the client knows.
// tool is nil unless the request calls one.
func (r *request) forward(ctx context.Context, in *upstream.Instance, out *upstream.Request, tool *menu.Tool) (wire.Value, error) {
	var reply upstream.Reply
	err := r.withLogin(ctx, func() (err error) {
		reply, err = in.Call(ctx, out)
		return err
	})
	if err != nil {
		return nil, err
	}
	r.extra = reply.Extra
	server, result := in.Name(), reply.Result
	switch {
	case reply.Revision.Modern() && r.peer.Revision.Modern():
		switch kind := result.Get("resultType"); {
		case kind.Is(bridge.InputRequired):
			return result, nil
		case kind.Is(bridge.Task):
			return r.offerTask(taskRef{server, result.Get("taskId").Text(), resultRuleOf(tool)}, result)
		}
	case r.peer.Revision == wire.Rev20251125 && out.Params.Get("task") != nil && result.Get("task") != nil:
		return r.session.adoptTask(server, resultRuleOf(tool), result), nil
	}
	if tool != nil {
		result = tool.Adapt(result)
	}
	result = r.offerURIs(server, out.Method, result)
	if reply.Revision.Modern() && !r.resultRevision().Modern() {
		result = bridge.ToLegacy(result)
	}
	return bridge.Downgrade(r.resultRevision(), out.Method, result), nil
}

// forwardTo sends the request to a server with one member of its params replaced.
func (r *request) forwardTo(ctx context.Context, server, key string, value wire.Value) (wire.Value, error) {
	in, err := r.reach(ctx, server)
	if err != nil {
		return nil, err
	}
	out := r.outbound(server)
	out.Params = out.Params.Set(key, value)
	return r.forward(ctx, in, out, nil)
}

func (r *request) findPrompt(ctx context.Context, name string) (*menu.Prompt, error) {
	if !r.find(ctx, func(m *menu.Menu) bool { return m.Prompt(name) != nil }) {
		return nil, wire.Errorf(wire.CodeInvalidParams, "unknown prompt %q; prompts/list has the names", name)
	}
	return r.menu.Prompt(name), nil
}

func (r *request) getPrompt(ctx context.Context) (wire.Value, error) {
	name, err := r.text("name")
	if err != nil {
		return nil, err
	}
	prompt, err := r.findPrompt(ctx, name)
	if err != nil {
		return nil, err
	}
	return r.forwardTo(ctx, prompt.Server, "name", wire.String(prompt.Original))
}

var noCompletions = wire.Value(`{"completion":{"values":[]}}`)

func (r *request) complete(ctx context.Context) (wire.Value, error) {
	server, ref, err := r.routeReference(ctx, r.params.Get("ref"))
	if err != nil {
		return nil, err
	}
	// 2024-11-05 has the method but no capability for it, and some later servers forget theirs, so try.
	result, err := r.forwardTo(ctx, server, "ref", ref)
	if wire.CodeOf(err) == wire.CodeMethodNotFound {
		return noCompletions, nil
	}
	return result, err
}

func (r *request) routeReference(ctx context.Context, ref wire.Value) (server string, theirs wire.Value, err error) {
	if key, ambiguous := ref.Object().Ambiguous("type", "name", "uri"); ambiguous {
		return "", nil, wire.Errorf(wire.CodeInvalidParams, "params.ref must have %q at most once, in that letter case", key)
	}
	switch kind := ref.Get("type"); {
	case kind.Is("ref/prompt"):
		prompt, err := r.findPrompt(ctx, ref.Get("name").Text())
		if err != nil {
			return "", nil, err
		}
		return prompt.Server, ref.With("name", wire.String(prompt.Original)), nil
	case kind.Is("ref/resource"):
		server, original, err := r.findResource(ctx, ref.Get("uri").Text())
		if err != nil {
			return "", nil, wire.Errorf(wire.CodeInvalidParams, "%v", err)
		}
		return server, ref.With("uri", wire.String(original)), nil
	}
	return "", nil, wire.Errorf(wire.CodeInvalidParams, `params.ref.type must be "ref/prompt" or "ref/resource"`)
}
