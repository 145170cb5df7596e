package menu

import (
	"cmp"
	"slices"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A Dialect is a way for a widget to talk to its host.
type Dialect string

// The dialects.
const (
	MCPApps Dialect = "mcp-apps" // JSON-RPC over postMessage
	ChatGPT Dialect = "chatgpt"  // window.openai
)

// A Widget is the page that shows a tool's calls.
type Widget struct {
	URI      string  `json:"uri"` // as clients see it
	Dialect  Dialect `json:"dialect"`
	Template string  `json:"template,omitempty"` // its page for ChatGPT, if it has one; URI is that only where there is no other
	Invoking string  `json:"invoking,omitempty"` // the status while the tool runs
	Invoked  string  `json:"invoked,omitempty"`  // and once it has
}

func widgetOf(meta wire.Value) *Widget {
	if meta == nil {
		return nil
	}
	w := Widget{
		URI: cmp.Or(meta.Get("ui", "resourceUri").Text(), meta.Get("ui/resourceUri").Text()), Dialect: MCPApps,
		Template: meta.Get("openai/outputTemplate").Text(),
		Invoking: meta.Get("openai/toolInvocation/invoking").Text(), Invoked: meta.Get("openai/toolInvocation/invoked").Text(),
	}
	if w.URI == "" {
		w.URI, w.Dialect = w.Template, ChatGPT
	}
	if w.URI == "" {
		return nil
	}
	return &w
}

// Page returns the widget's URI in a dialect, or "" if it does not speak that one.
func (w *Widget) Page(dialect Dialect) string {
	switch {
	case w == nil:
		return ""
	case dialect == ChatGPT:
		return w.Template
	case dialect == w.Dialect:
		return w.URI
	}
	return ""
}

// ForModel reports whether a model may see the tool: some are only for their server's widgets.
func (t *Tool) ForModel() bool { return !t.appOnly }

func isAppOnly(meta wire.Value) bool {
	if visibility := meta.Get("ui", "visibility"); visibility.IsArray() {
		return !slices.Contains(visibility.Texts(), "model")
	}
	return meta.Get("openai/visibility").Is("private")
}

// ForApp reports whether a widget of the tool's own server may call it. Where
// the tool does not say, one of MCP Apps may and one of ChatGPT may not.
func (t *Tool) ForApp(caller Dialect) bool {
	meta := t.Definition.Get("_meta")
	if visibility := meta.Get("ui", "visibility"); visibility.IsArray() {
		return slices.Contains(visibility.Texts(), "app")
	}
	if accessible := meta.Get("openai/widgetAccessible"); accessible.IsSet() {
		return accessible.IsTrue()
	}
	return caller == MCPApps
}

// ForModels returns those of tools that a model may see. It may be tools itself.
func ForModels(tools []*Tool) []*Tool {
	hidden := func(tool *Tool) bool { return tool.appOnly }
	if !slices.ContainsFunc(tools, hidden) {
		return tools
	}
	return slices.DeleteFunc(slices.Clone(tools), hidden)
}

// ToolOf returns the tool of one server that its widget means by name, or nil.
// The original names come first, since those are what a widget has compiled in.
func (m *Menu) ToolOf(server, name string) *Tool {
	for _, tool := range m.Tools {
		if tool.Server == server && tool.Original == name && tool.Variant == "" {
			return tool
		}
	}
	if tool := m.tools[name]; tool != nil && tool.Server == server {
		return tool
	}
	return nil
}
