package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/redact"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// A Call is one call of a tool, on its way through the steps. It belongs to one goroutine.
type Call struct {
	Tool      *menu.Tool
	Arguments wire.Value // as the caller gave them; nil if it gave none

	request  *request
	instance *upstream.Instance // set by admit
	filled   wire.Value         // set by fill: the arguments that the server gets
	once     bool               // a step has done for it what must not be done again when a server asks a question
	approval *store.Outcome     // set by confirm, if it waited for the console
	began    time.Time
	failure  error // set by tellFailures: what it made a result of

	door         store.Door
	readOnly     bool         // its door lets only read-only tools run
	misread      error        // why its door could not read the arguments
	scriptHidden []wire.Value // hidden values known to the script that it is, or that made it
}

// A Handler takes a call from some step to its end.
type Handler func(context.Context, *Call) (wire.Value, error)

// A Step does one thing to every call, whatever door it came in by.
type Step func(next Handler) Handler

// assembleSteps is the one list of what happens to a call, outermost first.
func (g *Gateway) assembleSteps() Handler {
	steps := []Step{g.observe, record, tellFailures, g.limitRate, g.learn, serveLogin, admit, screenAudience, screen, refuseMarker, fill, enforce, confirm, serveOwn, g.traceRelay}
	handle := relay
	for _, step := range slices.Backward(steps) {
		handle = step(handle)
	}
	return handle
}

func (r *request) callTool(ctx context.Context) (wire.Value, error) {
	call := &Call{Arguments: r.params.Get("arguments"), request: r, began: time.Now()}
	name, err := r.text("name")
	if err != nil {
		return nil, call.reject(ctx, err)
	}
	if call.Arguments.IsSet() && !call.Arguments.IsObject() {
		return nil, call.reject(ctx, wire.Errorf(wire.CodeInvalidParams, "params.arguments must be an object"))
	}
	if r.frame != nil {
		return r.callFromFrame(ctx, name)
	}
	if !r.find(ctx, func(m *menu.Menu) bool {
		call.Tool = cmp.Or(m.Tool(name), m.ProvidedTool(name))
		return call.Tool != nil
	}) {
		if call.Tool, err = r.bareTool(name); err != nil {
			return nil, call.reject(ctx, err)
		}
	}
	if (name == menu.CallTool || name == menu.CallReadTool) && call.isOwn() {
		return call.callThrough(ctx)
	}
	if err := r.checkParamHeaders(call); err != nil {
		return nil, call.reject(ctx, err)
	}
	return r.session.gateway.handle(ctx, call)
}

func (r *request) unknownTool(name string) error {
	hint := ""
	if r.menu.Provided != nil {
		hint = "; " + menu.SearchTools + " finds the tools that there are"
	}
	if nearest := r.menu.Nearest(name); len(nearest) > 0 {
		hint = "; did you mean " + strings.Join(nearest, ", ") + "?"
	}
	for _, w := range r.menu.Withheld {
		if w.Name == name && w.List == wire.Tools && !w.Chosen {
			hint = "; it is withheld: " + w.Reason
		}
	}
	if mode := menu.ModeWith(name); mode != "" {
		hint = "; maitre provides it with mode: " + mode + ", and this menu has mode: " + r.menu.Mode
	}
	for i, in := range r.snapshot.instances {
		if r.snapshot.catalogs[i] == nil && mayOffer(r.snapshot.cfg.Server(in.Name()), name) {
			hint = "; server \"" + in.Name() + "\" may have it, but is still starting"
			if err := in.LastFailure(); err != nil {
				hint = "; a server that may have it is down: " + err.Error()
			}
		}
	}
	return wire.Errorf(wire.CodeInvalidParams, "unknown tool %q%s", name, hint)
}

func mayOffer(server *config.Server, name string) bool {
	return strings.HasPrefix(name, server.Prefix) || slices.ContainsFunc(server.Tools, func(rule *config.Tool) bool {
		return rule.Name == name || slices.ContainsFunc(rule.Variants, func(variant *config.Override) bool { return variant.Key == name })
	})
}

// A refusal is maitre's own reason not to run a call.
type refusal struct{ error }

// tellFailures makes a result of what the model can react to, such as a server that is down.
func tellFailures(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		result, err := next(ctx, c)
		if err == nil {
			return result, nil
		}
		_, failed := errors.AsType[*upstream.Failure](err)
		if _, refused := errors.AsType[refusal](err); failed || refused {
			c.failure = err
			return wire.ErrorResult(err.Error()), nil
		}
		return nil, err
	}
}

// admit waits for the tool's server. If it had to start, the tool is looked up
// again: its rules must come from what the server offers now, not from the cache.
func admit(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		r, name := c.request, c.Tool.Name
		for !c.isOwn() && (c.instance == nil || c.instance.Name() != c.Tool.Server) {
			var err error
			if c.instance, err = r.reach(ctx, c.Tool.Server); err != nil {
				return nil, err
			}
			r.look()
			tool := r.menu.Tool(name)
			if tool == nil {
				return nil, r.unknownTool(name)
			}
			c.Tool = tool
		}
		return next(ctx, c)
	}
}

// refuseMarker keeps a model from writing back text in which a credential was replaced, and so destroying that.
func refuseMarker(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		if redact.HasMarker(c.Arguments) {
			return nil, refusal{fmt.Errorf("%s did not run: its arguments hold %s, which maitre put in place of a credential in an earlier result; "+
				"leave that part of the text untouched, or ask the user", c.Tool.Name, redact.Marker)}
		}
		return next(ctx, c)
	}
}

// fill sets the hidden parameters, whatever the caller sent under their names.
func fill(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		var err error
		if c.filled, err = c.Tool.Fill(c.Arguments, c.request.sources()); err != nil {
			return nil, refusal{err}
		}
		return next(ctx, c)
	}
}

// enforce holds the arguments to the schemas and folders that the config sets.
func enforce(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		var err error
		if c.filled, err = c.Tool.Enforce(c.filled); err != nil {
			return nil, refusal{withSchema(c.Tool, err)}
		}
		return next(ctx, c)
	}
}

// relay is the last step: it calls the server, under the server's own name for the tool.
func relay(ctx context.Context, c *Call) (wire.Value, error) {
	r := c.request
	out := r.outbound(c.Tool.Server)
	out.Params = out.Params.Set("name", wire.String(c.Tool.Original)).Set("arguments", c.filled)
	out.Params = r.session.gateway.options.Tracer.Inject(ctx, out.Params)
	out.NeedsTask = c.Tool.NeedsTask
	if c.door == store.Direct && r.session.local == nil {
		out.Header = r.unknownParamHeaders(c.Tool)
	} else {
		r.seeThrough(out)
	}
	// A client that repeated the call for a server's question would be asked to confirm it, and counted, again.
	out.Direct = out.Direct && !c.once
	return r.forward(ctx, c.instance, out, c.Tool)
}

// seeThrough has maitre run the task and the rounds of questions that the caller at a door, or in this process, cannot.
func (r *request) seeThrough(out *upstream.Request) {
	if r.run != nil {
		out.Direct, out.Peer.Capabilities = false, bridge.WithTasksExtension(out.Peer.Capabilities, false)
	}
	// No list told the client that the tool needs a task, so it is treated as one that has none.
	if out.NeedsTask && out.Peer.Revision == wire.Rev20251125 && out.Params.Get("task") == nil {
		out.Peer.Revision = wire.Rev20250618
	}
}
