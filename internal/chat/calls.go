package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// maxVisits bounds how often one call may send the user to a page and be made again.
const maxVisits = 3

// describe unwraps call_tool, so that the user sees the tool that runs, and its widget.
func (c *Chat) describe(made llm.Call, offered *menu.Menu) Call {
	call := Call{Tool: made.Name, Arguments: made.Arguments, Status: Running}
	if (made.Name == menu.CallTool || made.Name == menu.CallReadTool) && offered.ProvidedTool(made.Name) != nil {
		if name, arguments, err := menu.InnerCall(made.Arguments); err == nil {
			call.Tool, call.Door, call.Arguments = name, made.Name, arguments.Object().Encode()
		}
	}
	if tool := offered.Tool(call.Tool); tool != nil && tool.ForModel() {
		// A widget gets the arguments, so it waits for the same consent as its server.
		call.Server = tool.Server
		if tool.ReadOnly && !tool.Confirm {
			call.Widget = widgetOf(tool)
		}
	}
	return call
}

// A modelCall goes with a call's context to the confirm step, which says there what the user chose.
type modelCall struct {
	llm.Call
	index        int // of its entry
	tool, server string
	declined     bool
}

type modelCallKey struct{}

// runCalls runs a reply's calls together. Their entries start at first.
func (c *Chat) runCalls(ctx context.Context, offered *menu.Menu, calls []llm.Call, first int) {
	slots := make(chan struct{}, c.env.Profiles.Config().Chat.Parallel)
	var all sync.WaitGroup
	for i, call := range calls {
		slots <- struct{}{}
		all.Go(func() {
			defer func() { <-slots }()
			meant := c.describe(call, offered)
			c.runCall(ctx, offered, &modelCall{Call: call, index: first + i, tool: meant.Tool, server: meant.Server})
		})
	}
	all.Wait()
}

func (c *Chat) runCall(ctx context.Context, offered *menu.Menu, call *modelCall) {
	result, err := c.requestCall(context.WithValue(ctx, modelCallKey{}, call), offered, call)
	status := Succeeded
	switch {
	case err != nil && ctx.Err() != nil:
		status, result = Cancelled, interruptedResult()
	case err != nil:
		status, result = Failed, wire.ErrorResult(err.Error())
	case call.declined:
		status = Declined
	case result.Get("isError").IsTrue():
		status = Failed
	}
	c.update(call.index, "", func(entry *Entry) { entry.Call.Status, entry.Call.Result, entry.Call.Progress = status, result, nil })
}

func (c *Chat) requestCall(ctx context.Context, offered *menu.Menu, call *modelCall) (wire.Value, error) {
	if err := cmp.Or(ctx.Err(), checkCall(offered, call.Call)); err != nil {
		return nil, err
	}
	params := wire.Object{}.Set("name", wire.String(call.Name)).Set("arguments", call.Arguments).
		Set("_meta", wire.EmptyObject.With(wire.MetaProgressToken, wire.String(strconv.Itoa(call.index)))).Encode()
	for visits := 0; ; visits++ {
		result, err := c.client.Request(ctx, wire.ToolsCall, params)
		needed, ok := errors.AsType[*wire.Error](err)
		if !ok || needed.Code != wire.CodeURLElicitation || visits == maxVisits {
			return result, err
		}
		if err := c.visit(ctx, call.server, needed); err != nil {
			return nil, err
		}
	}
}

// checkCall refuses a call that is malformed, or names no tool that a model may see. The gateway
// would refuse a widget's tool too, but in words that tell the model that it exists.
func checkCall(offered *menu.Menu, call llm.Call) error {
	tool := cmp.Or(offered.Tool(call.Name), offered.ProvidedTool(call.Name))
	exists := tool != nil && tool.ForModel()
	if call.Problem != "" && (exists || call.Name == "") {
		return fmt.Errorf("the call did not run: %s", call.Problem)
	}
	if exists {
		return nil
	}
	nearest := offered.Nearest(call.Name)
	if len(nearest) == 0 {
		return fmt.Errorf("there is no tool %q", call.Name)
	}
	return fmt.Errorf("there is no tool %q; did you mean %s?", call.Name, strings.Join(nearest, ", "))
}

// visit sends the user to the pages without which a server will not run a call
// (MCP 2025-11-25, Elicitation, "URL Elicitation Required Error").
func (c *Chat) visit(ctx context.Context, server string, needed *wire.Error) error {
	pages := needed.Data.Get("elicitations").Items()
	if len(pages) == 0 {
		return needed
	}
	for _, page := range pages {
		answer, err := c.elicit(ctx, server, page)
		if err != nil {
			return err
		}
		if !answer.Get("action").Is(Accept) {
			return fmt.Errorf("the call did not run: the user has to visit a page first, and did not (%w)", needed)
		}
	}
	return nil
}
