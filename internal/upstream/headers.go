package upstream

import (
	"net/http"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// headers mirrors a modern request afresh, from its final body and the server's unedited schema
// (MCP 2026-07-28, basic/transports/streamable-http).
func (c *conn) headers(request *Request, revision wire.Revision) http.Header {
	if c.http == nil {
		return nil
	}
	header := request.Header.Clone()
	if !revision.Modern() {
		return header
	}
	if header == nil {
		header = http.Header{}
	}
	header.Set(wire.HeaderVersion, string(revision))
	header.Set(wire.HeaderMethod, request.Method)
	key := bridge.NameKey(request.Method)
	if key == "" {
		return header
	}
	name := request.Params.Get(key).Text()
	header.Set(wire.HeaderName, wire.EncodeHeader(name))
	if request.Method != wire.ToolsCall {
		return header
	}
	for _, mark := range (*c.catalog.marks.Load())[name] {
		header.Del(mark.Header)
		if value, present := mark.Value(request.Params.Get("arguments")); present {
			header.Set(mark.Header, value)
		}
	}
	return header
}

func headerMarks(tools []wire.Value) map[string][]wire.HeaderMark {
	marks := map[string][]wire.HeaderMark{}
	for _, tool := range tools {
		// A tool with invalid marks is not offered, so it is never called.
		if found, err := wire.HeaderMarks(tool.Get("inputSchema")); err == nil && len(found) > 0 {
			marks[tool.Get("name").Text()] = found
		}
	}
	return marks
}
