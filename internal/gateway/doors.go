package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

// A door only finds the tool that is meant. The call then takes the steps as
// that tool's, so consent, hidden parameters and the log know nothing of doors.

// within returns the request for a call that r makes, with params of its own.
// It shares r's client and channel. Its servers must be released.
func (r *request) within(params wire.Object) *request {
	inner := *r
	inner.params, inner.holds, inner.extra = params, nil, nil
	return &inner
}

// callThrough serves call_tool and call_read_tool. All else that the client
// sent, such as a task or the answers of a retry, goes with the inner call.
func (c *Call) callThrough(ctx context.Context) (wire.Value, error) {
	name, arguments, misread := menu.InnerCall(c.Arguments)
	if name == "" {
		return c.refuse(ctx, withSchema(c.Tool, misread))
	}
	r := c.request.within(slices.Clone(c.request.params).Set("name", wire.String(name)).Set("arguments", arguments))
	defer r.releaseServers()
	inner := &Call{Arguments: arguments, request: r, began: c.began, door: store.ByCallTool, misread: misread}
	if c.Tool.Name == menu.CallReadTool {
		inner.door, inner.readOnly = store.ByCallReadTool, true
	}
	result, err := inner.enter(ctx, name)
	c.request.extra = r.extra
	return result, err
}

// enter takes a call from a door to the steps.
func (c *Call) enter(ctx context.Context, name string) (wire.Value, error) {
	r := c.request
	if r.menu.ProvidedTool(name) != nil {
		return c.refuse(ctx, fmt.Errorf("%s is listed: call it by itself", name))
	}
	if !r.find(ctx, func(m *menu.Menu) bool { c.Tool = m.Tool(name); return c.Tool != nil }) {
		return c.refuse(ctx, r.unknownTool(name))
	}
	return r.session.gateway.handle(ctx, c)
}

// refuse is reject for a mistake that the model should read: many clients keep protocol errors from it.
func (c *Call) refuse(ctx context.Context, cause error) (wire.Value, error) {
	if failure, ok := errors.AsType[*wire.Error](cause); ok {
		cause = errors.New(failure.Message)
	}
	return wire.ErrorResult(c.reject(ctx, cause).Error()), nil
}

// screen does for a call that came through a door what a client does for a
// listed tool: it holds the call to the tool's audience, hint and schema.
// maitre's own tools have no server to check their arguments either.
func screen(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		if (c.door == store.Direct || c.door == store.ByWidget) && c.Tool.Workflow == nil {
			return next(ctx, c)
		}
		if err := c.mayEnter(); err != nil {
			return nil, refusal{err}
		}
		result, err := next(ctx, c)
		if failure, ok := errors.AsType[*wire.Error](err); ok && failure.Code == wire.CodeInvalidParams && !c.request.isRetry() {
			return nil, refusal{withSchema(c.Tool, errors.New(failure.Message))}
		}
		return result, err
	}
}

func (c *Call) mayEnter() error {
	tool := c.Tool
	switch {
	case !tool.ForModel():
		return onlyForWidgets(tool)
	case c.readOnly && !tool.ReadOnly:
		return c.notReadOnly()
	case c.misread != nil:
		return withSchema(tool, c.misread)
	}
	if err := c.request.snapshot.checker(tool).Check(tool.Visible(c.Arguments)); err != nil {
		return withSchema(tool, err)
	}
	return nil
}

func (c *Call) notReadOnly() error {
	why, fix := "it is not marked read-only", "use "+menu.CallTool
	if c.Tool.Definition.Get("annotations", "readOnlyHint").IsTrue() {
		why = "its server has trust: false, or its pin cannot be checked, so its read-only mark does not count"
	}
	if c.door != store.ByCallReadTool {
		fix = "a workflow with read_only: true cannot call it"
	}
	return fmt.Errorf("%s did not run: %s; %s", c.Tool.Name, why, fix)
}

// withSchema gives the model what it needs to try again, since the tool may not be in its list.
func withSchema(tool *menu.Tool, cause error) error {
	return fmt.Errorf("wrong arguments for %s: %w\nIts input schema: %s", tool.Name, cause, []byte(tool.Definition.Get("inputSchema").Compact()))
}

func (s *snapshot) checker(tool *menu.Tool) menu.Checker {
	kept, ok := s.checkers.Load(tool)
	if !ok {
		kept, _ = s.checkers.LoadOrStore(tool, menu.NewChecker(tool.Definition.Get("inputSchema")))
	}
	return kept.(menu.Checker)
}

// isRetry reports whether a modern client says that it has come back with answers.
func (r *request) isRetry() bool {
	return r.peer.Revision.Modern() && r.params.Get("requestState").IsSet()
}

// isOwn reports whether maitre runs the tool itself.
func (c *Call) isOwn() bool {
	return c.Tool.Workflow != nil || c.Tool == c.request.menu.ProvidedTool(c.Tool.Name)
}

// serveOwn ends the steps for the tools that maitre runs itself.
func serveOwn(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		if !c.isOwn() {
			return next(ctx, c)
		}
		if c.request.isRetry() {
			return nil, errUnknownState // a live one would have resumed its call; to start again would repeat its work
		}
		c.request.turn.end()
		switch {
		case c.Tool.Workflow != nil:
			return c.runWorkflow(ctx)
		case c.Tool.Name == menu.SearchTools:
			return c.search(ctx)
		case c.Tool.Name == menu.BrowseTools:
			return c.browse(ctx)
		}
		return c.runCode(ctx)
	}
}

// wrong refuses the arguments of one of maitre's own tools.
func (c *Call) wrong(format string, args ...any) error {
	return refusal{withSchema(c.Tool, fmt.Errorf(format, args...))}
}

// structured makes a result. Its text is for the clients that show a model nothing else.
func structured(content wire.Value, text string) wire.Value {
	return wire.Object{}.Set("content", wire.Array(wire.TextBlock(text))).Set("structuredContent", content).Encode()
}
