package demo

import (
	"bytes"
	_ "embed"
	"fmt"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/tools/declared"
)

var (
	//go:embed tools.json
	toolDefinitions []byte
	//go:embed board.json
	resultSchema []byte
	//go:embed board.html
	boardHTML string
)

const promptList = `{"prompts":[{"name":"plan_day","title":"Plan my day","description":"Choose what to do today from the task board.",` +
	`"arguments":[{"name":"time","description":"How much time there is, such as 2 hours."}]}]}`

// ParseDialects reads the name of the widget dialects to offer.
func ParseDialects(name string) ([]declared.Dialect, error) {
	switch name {
	case "both":
		return declared.Dialects, nil
	case "mcp":
		return []declared.Dialect{declared.MCPApps}, nil
	case "openai":
		return []declared.Dialect{declared.OpenAI}, nil
	}
	return nil, fmt.Errorf("there is no widget dialect %q; give mcp, openai or both", name)
}

// board returns the widget. One file speaks both dialects, and is told which to use.
func board(d declared.Dialect) *declared.Page {
	page := &declared.Page{URI: "ui://tasks/board.html", Name: "Task board", HTML: boardHTML, Border: true}
	if d == declared.OpenAI {
		page.HTML = strings.Replace(boardHTML, `data-dialect="mcp"`, `data-dialect="openai"`, 1)
	}
	return page
}

// tools gives every tool the one widget and the one result shape.
func tools(dialects []declared.Dialect) wire.Value {
	shape := wire.Value(bytes.TrimSpace(resultSchema)).Compact()
	return wire.Value(bytes.TrimSpace(toolDefinitions)).Compact().MapItems(func(tool wire.Value) wire.Value {
		meta := declared.WidgetMeta{
			Page: board(declared.MCPApps), Visibility: []string{"model", "app"},
			Invoking: tool.Get("_meta", "openai/toolInvocation/invoking").Text(), Invoked: tool.Get("_meta", "openai/toolInvocation/invoked").Text(),
		}
		if tool.Get("annotations", "destructiveHint").IsTrue() {
			meta.Visibility = []string{"model"} // the board has no button for it
		}
		return tool.With("outputSchema", shape).With("_meta", meta.Meta(dialects...))
	})
}

func planDay(arguments wire.Value) wire.Value {
	text := "Look at my task board, and tell me which tasks to do today and in what order. Finish what is started first."
	if available := strings.TrimSpace(arguments.Get("time").Text()); available != "" {
		text += " The time I have: " + available + "."
	}
	return wire.EmptyObject.With("messages", wire.Array(wire.Value(`{"role":"user"}`).With("content", wire.TextBlock(text))))
}
