package bridge

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// Values of resultType.
const (
	Complete      = "complete"
	InputRequired = "input_required"
	Task          = "task"
)

// Asks reports whether a modern server may answer this method with input_required
// (MCP 2026-07-28, basic/patterns/mrtr).
func Asks(method string) bool {
	return method == wire.ToolsCall || method == wire.PromptsGet || method == wire.ResourcesRead
}

// ToLegacy takes from a modern result what only that era has.
func ToLegacy(result wire.Value) wire.Value {
	if !result.IsObject() {
		return result
	}
	object := result.Object().Set("resultType", nil).Set("ttlMs", nil).Set("cacheScope", nil)
	if content := object.Get("structuredContent"); content != nil && !content.IsObject() {
		object = object.Set("structuredContent", wire.EmptyObject.With("result", content))
	}
	return object.Set("_meta", WithoutKeys(object.Get("_meta"), wire.MetaServerInfo)).Encode()
}

// WithoutKeys removes keys from a _meta, and the _meta too if they were all that it held.
func WithoutKeys(meta wire.Value, keys ...string) wire.Value {
	less := meta.Without(keys...)
	if len(less) != len(meta) && len(less) == len(wire.EmptyObject) {
		return nil
	}
	return less
}

// ToModern adds what every modern result must carry, and names the server that the client talks to.
// See MCP 2026-07-28, basic/index for resultType, and server/utilities/caching for ttlMs and cacheScope.
func ToModern(method string, result, serverInfo wire.Value) wire.Value {
	object := result.Object()
	if object.Get("resultType") == nil {
		object = object.Set("resultType", wire.String(Complete))
	}
	if method == wire.ResourcesRead && object.Get("resultType").Is(Complete) {
		if object.Get("ttlMs") == nil {
			object = object.Set("ttlMs", wire.Int(0))
		}
		if object.Get("cacheScope") == nil {
			object = object.Set("cacheScope", wire.String("private"))
		}
	}
	return object.Set("_meta", object.Get("_meta").With(wire.MetaServerInfo, serverInfo)).Encode()
}

// Downgrade turns content that an older client cannot hold into what it can.
func Downgrade(client wire.Revision, method string, result wire.Value) wire.Value {
	if client >= wire.Rev20250618 {
		return result
	}
	older := func(block wire.Value) wire.Value { return olderBlock(client, block) }
	switch method {
	case wire.PromptsGet:
		return result.Update("messages", func(messages wire.Value) wire.Value {
			return messages.MapItems(func(message wire.Value) wire.Value { return message.Update("content", older) })
		})
	case wire.ToolsCall:
		return withText(result.Update("content", func(content wire.Value) wire.Value { return content.MapItems(older) }))
	}
	return result
}

func olderBlock(client wire.Revision, block wire.Value) wire.Value {
	var older wire.Value
	switch kind := block.Get("type"); {
	case kind.Is("resource_link"):
		text := block.Get("uri").Text()
		if name := block.Get("name").Text(); name != "" {
			text = name + ": " + text
		}
		if description := block.Get("description").Text(); description != "" {
			text += "\n" + description
		}
		older = wire.TextBlock(text)
	case kind.Is("audio") && client < wire.Rev20250326:
		data := block.Get("data")
		digest := sha256.Sum256(data)
		resource := wire.Object{}.Set("uri", wire.String(fmt.Sprintf("audio://inline/%x", digest[:8]))).
			Set("mimeType", block.Get("mimeType")).Set("blob", data)
		older = wire.Object{}.Set("type", wire.String("resource")).Set("resource", resource.Encode()).Encode()
	default:
		return block
	}
	return older.Object().Set("annotations", block.Get("annotations")).Set("_meta", block.Get("_meta")).Encode()
}

// withText repeats a structured result as text, unless it has text already.
func withText(result wire.Value) wire.Value {
	structured := result.Get("structuredContent")
	if structured == nil {
		return result
	}
	content := result.Get("content").Items()
	for _, block := range content {
		if block.Get("type").Is("text") {
			return result
		}
	}
	return result.With("content", wire.Array(append(content, wire.TextBlock(string(structured)))...))
}

// Error returns a server's error under the code that the client's revision has for it
// (MCP 2026-07-28, basic/index and server/resources).
func Error(client, server wire.Revision, method string, err error) error {
	failure, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return err
	}
	switch code := failure.Code; {
	case code == wire.CodeResourceNotFound && client.Modern():
		return failure.WithCode(wire.CodeInvalidParams)
	case code == wire.CodeInvalidParams && method == wire.ResourcesRead && server.Modern() && !client.Modern():
		return failure.WithCode(wire.CodeResourceNotFound)
	case code == wire.CodeMissingCapability && !client.Modern():
		named := failure.WithCode(wire.CodeInternal)
		named.Message += "; the client lacks " + string(failure.Data.Get("requiredCapabilities"))
		return named
	case code == wire.CodeHeaderMismatch, code == wire.CodeUnsupportedVersion,
		code == wire.CodeURLElicitation && client != wire.Rev20251125:
		return failure.WithCode(wire.CodeInternal)
	}
	return err
}

// ResourceNotFound is the error for a URI that nobody has.
func ResourceNotFound(client wire.Revision, uri string) error {
	code := wire.CodeResourceNotFound
	if client.Modern() {
		code = wire.CodeInvalidParams
	}
	return wire.Errorf(code, "no server offers the resource %q", uri).WithData(wire.EmptyObject.With("uri", wire.String(uri)))
}

// NameKey returns the member of a modern request's params that its Mcp-Name header mirrors
// (MCP 2026-07-28, basic/transports/streamable-http; SEP-2663 for tasks).
func NameKey(method string) string {
	switch method {
	case wire.ToolsCall, wire.PromptsGet:
		return "name"
	case wire.ResourcesRead:
		return "uri"
	case wire.TasksGet, wire.TasksUpdate, wire.TasksCancel:
		return "taskId"
	}
	return ""
}
