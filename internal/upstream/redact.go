package upstream

import (
	"bytes"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/redact"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// withoutCredentials takes the server's credentials out of a message that it sent, so that
// they reach no client or model by any door. For a reply, request is what it answers.
func (c *conn) withoutCredentials(m *wire.Message, request *Request) *wire.Message {
	if c.login != nil {
		redactMessage(c.login.sent.Load().redactor, m)
	}
	result := m.Result
	redactMessage(c.server().Live(), m)
	if len(result) > 0 && &result[0] != &m.Result[0] && request != nil && hasWidgets(c.catalog.current.Load()) {
		m.Result = withWidgetsPart(m.Result, result, request)
	}
	return m
}

func redactMessage(r redact.Redactor, m *wire.Message) {
	m.Params, m.Result, m.Error = r.JSON(m.Params), r.JSON(m.Result), r.JSON(m.Error)
	for i := range m.Extra {
		m.Extra[i].Value = r.JSON(m.Extra[i].Value)
	}
}

// withWidgetsPart puts back what only a widget reads, which may need its server's key, as a map does.
func withWidgetsPart(clean, sent wire.Value, request *Request) wire.Value {
	switch meta := sent.Get("_meta"); {
	case request.Method == wire.ResourcesRead && strings.HasPrefix(request.Params.Get("uri").Text(), "ui://"):
		return sent
	case meta != nil && (request.Method == wire.ToolsCall || request.Method == wire.TasksResult):
		return clean.With("_meta", meta)
	}
	return clean
}

func hasWidgets(catalog *menu.Catalog) bool {
	return catalog != nil && slices.ContainsFunc(catalog.Entries[wire.Tools], func(tool wire.Value) bool {
		return bytes.Contains(tool.Get("_meta"), []byte(`"ui:`))
	})
}
