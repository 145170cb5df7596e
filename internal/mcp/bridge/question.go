package bridge

import (
	"crypto/rand"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// CanAnswer says why the client cannot be asked this question, or returns nil. A server must not
// ask for what the client did not declare (MCP 2026-07-28, basic/patterns/mrtr).
func (p Peer) CanAnswer(method string, params wire.Value) error {
	switch method {
	case wire.RootsList:
		return p.need(wire.Rev20241105, "roots")
	case wire.CreateMessage:
		if params.Get("tools").IsSet() || params.Get("toolChoice").IsSet() {
			return p.need(wire.Rev20251125, "sampling", "tools")
		}
		return p.need(wire.Rev20241105, "sampling")
	case wire.Elicit:
		return p.canElicit(params)
	}
	if p.Revision.Modern() {
		return wire.Errorf(wire.CodeMethodNotFound, "a client of revision %s cannot be asked %q", p.Revision, method)
	}
	return nil
}

func (p Peer) canElicit(params wire.Value) error {
	if params.Get("mode").Is("url") {
		return p.need(wire.Rev20251125, "elicitation", "url")
	}
	// An empty capability means forms; one that names a mode means only those named.
	capability := []string{"elicitation"}
	if p.Capabilities.Get("elicitation", "url").IsSet() {
		capability = append(capability, "form")
	}
	for field := range params.Get("requestedSchema", "properties").Members() {
		if field.Value.Get("type").Is("array") {
			return p.need(wire.Rev20251125, capability...)
		}
	}
	return p.need(wire.Rev20250618, capability...)
}

func (p Peer) need(since wire.Revision, capability ...string) error {
	name := capability[0]
	if len(capability) > 1 {
		name += "." + capability[1]
	}
	var failure *wire.Error
	switch {
	case !p.Capabilities.Get(capability...).IsSet():
		failure = wire.Errorf(wire.CodeMissingCapability, "the client did not declare the %s capability", name)
	case p.Revision < since:
		failure = wire.Errorf(wire.CodeMissingCapability,
			"this use of %s needs revision %s, and the client speaks %s", name, since, p.Revision)
	default:
		return nil
	}
	required := wire.EmptyObject.WithPath(capability, wire.EmptyObject)
	return failure.WithData(wire.EmptyObject.With("requiredCapabilities", required))
}

// Question returns the params of a server's question as a client of this revision can read them.
func Question(client wire.Revision, method string, params wire.Value) wire.Value {
	if client != wire.Rev20251125 {
		params = params.Without("task")
	}
	switch {
	case method == wire.CreateMessage && client < wire.Rev20251125:
		return params.Update("messages", func(messages wire.Value) wire.Value { return samplingMessages(client, messages) })
	case method != wire.Elicit:
		return params
	case client.Modern():
		return params.Without("elicitationId")
	case client < wire.Rev20251125:
		return params.Without("mode").Update("requestedSchema", func(schema wire.Value) wire.Value {
			return schema.Update("properties", plainEnums)
		})
	case params.Get("mode").Is("url") && params.Get("elicitationId") == nil:
		return params.With("elicitationId", wire.String(rand.Text()))
	}
	return params
}

// samplingMessages gives each content block a message of its own, as older revisions require.
func samplingMessages(client wire.Revision, messages wire.Value) wire.Value {
	var split []wire.Value
	for _, message := range messages.Items() {
		for _, block := range blocks(message.Get("content")) {
			split = append(split, message.With("content", samplingBlock(client, block)))
		}
	}
	return wire.Array(split...)
}

func blocks(content wire.Value) []wire.Value {
	if content.IsArray() {
		return content.Items()
	}
	return []wire.Value{content}
}

func samplingBlock(reader wire.Revision, block wire.Value) wire.Value {
	switch kind := block.Get("type"); {
	case kind.Is("audio") && reader < wire.Rev20250326:
		return wire.TextBlock("[audio (" + block.Get("mimeType").Text() + "), which revision " + string(reader) + " cannot carry]")
	case kind.Is("tool_use") || kind.Is("tool_result"):
		return wire.TextBlock(string(block))
	}
	return block
}

// plainEnums rewrites choices with titles in the form that 2025-06-18 has for them.
func plainEnums(properties wire.Value) wire.Value {
	fields := properties.Object()
	for i, field := range fields {
		var values, titles []wire.Value
		for _, choice := range field.Value.Get("oneOf").Items() {
			if value, title := choice.Get("const"), choice.Get("title"); value != nil && title != nil {
				values, titles = append(values, value), append(titles, title)
			}
		}
		if values != nil {
			fields[i].Value = field.Value.Without("oneOf").
				With("enum", wire.Array(values...)).With("enumNames", wire.Array(titles...))
		}
	}
	return fields.Encode()
}

// Answer returns a client's answer as a server of this revision can read it.
func Answer(server wire.Revision, method string, result wire.Value) wire.Value {
	if method != wire.CreateMessage || server >= wire.Rev20251125 {
		return result
	}
	return result.Update("content", func(content wire.Value) wire.Value {
		all := blocks(content)
		if len(all) == 1 {
			return samplingBlock(server, all[0])
		}
		text := ""
		for _, block := range all {
			if block.Get("type").Is("text") {
				text += block.Get("text").Text()
			} else {
				text += "[" + block.Get("type").Text() + "]"
			}
		}
		return wire.TextBlock(text)
	})
}

// Refusal is err as a legacy server may be told it.
func Refusal(err error) error {
	if wire.CodeOf(err) == wire.CodeMissingCapability {
		return wire.Errorf(wire.CodeMethodNotFound, "%v", err)
	}
	return err
}
