package llm

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// markers spells calls and results for a model that has no native tool use.
type markers config.Markers

func (c *Client) completeByText(ctx context.Context, request Request) (*Reply, error) {
	m := markers(c.cfg.Markers)
	request.Messages = m.flatten(request.Messages)
	if len(request.Tools) == 0 {
		return c.complete(ctx, request)
	}
	request = m.withToolPrompt(request, c.cfg.ToolExample)
	if request.MustCall {
		request.System += mustCallPrompt
	}
	shown := &callFinder{markers: m, onText: request.OnText}
	if request.OnText != nil {
		request.OnText = shown.write
	}
	reply, err := c.complete(ctx, request)
	if err != nil {
		return nil, err
	}
	shown.close()
	// What was streamed may since have turned out to be thinking, so the calls come from the final text.
	finder := &callFinder{markers: m}
	finder.write(reply.Text())
	finder.close()
	reply.Message = Say(Assistant, strings.TrimSpace(finder.text.String()))
	switch {
	case len(finder.calls) > 0 && c.mayBeThinking(reply):
		reply.Parts = nil
	case reply.Stop != StopRefusal:
		reply.Calls = finder.calls
	}
	return reply, nil
}

// flatten writes calls and results as text, in turns that alternate as chat templates demand.
func (m markers) flatten(messages []Message) []Message {
	var out []Message
	names := map[string]string{}
	for _, message := range messages {
		flat := Message{Role: message.Role, Parts: message.Parts}
		if message.Role == Tool {
			flat = Say(User, m.result(names[message.CallID], message))
			flat.Parts = append(flat.Parts, message.Media()...)
		}
		for _, call := range message.Calls {
			names[call.ID] = call.Name
			flat = joined(flat, Say(Assistant, m.call(call.Name, call.Arguments)))
		}
		if last := len(out) - 1; last >= 0 && out[last].Role == flat.Role {
			out[last] = joined(out[last], flat)
		} else {
			out = append(out, flat)
		}
	}
	return out
}

func joined(a, b Message) Message {
	return Message{Role: a.Role, Parts: append(a.Parts[:len(a.Parts):len(a.Parts)], b.Parts...)}
}

func (m markers) call(name string, arguments wire.Value) string {
	return fmt.Sprintf(`%s{"tool": %s, "arguments": %s}%s`, m.ToolStart, m.quote(name), arguments, m.ToolEnd)
}

func (m markers) result(name string, message Message) string {
	key := "result"
	if message.IsError {
		key = "error"
	}
	return fmt.Sprintf(`%s{"tool": %s, %q: %s}%s`, m.ResultStart, m.quote(name), key, m.quote(message.Text()), m.ResultEnd)
}

// quote makes a JSON string of text in which no marker can be read, in any letter case.
func (m markers) quote(text string) string {
	var out strings.Builder
	m.escapeMarkers(&out, text, func(plain string) string {
		quoted := wire.String(plain)
		return string(quoted[1 : len(quoted)-1])
	})
	return `"` + out.String() + `"`
}

// escapeMarkers writes text through spell, but the first character of each marker as a JSON escape.
func (m markers) escapeMarkers(out *strings.Builder, text string, spell func(string) string) {
	from := 0
	for i, r := range text {
		if !m.startsWithMarker(text[i:]) {
			continue
		}
		out.WriteString(spell(text[from:i]))
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		from = i + size
	}
	out.WriteString(spell(text[from:]))
}

func (m markers) startsWithMarker(text string) bool {
	for _, marker := range [...]string{m.ToolStart, m.ToolEnd, m.ResultStart, m.ResultEnd} {
		if len(text) >= len(marker) && strings.EqualFold(text[:len(marker)], marker) {
			return true
		}
	}
	return false
}
