package chat

import (
	"fmt"
	"strings"

	"github.com/maitre-mcp/maitre/internal/llm"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

func (c *Chat) takeWidgetContext() (parts []llm.Part) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, entry := range c.transcript.Entries {
		if entry.Call.Widget == nil || entry.Call.Widget.Context == nil {
			continue
		}
		widget := *entry.Call.Widget
		told := llm.Result("", widget.Context.Without("structuredContent")).Parts
		if data := widget.Context.Get("structuredContent"); data.IsSet() {
			told = append(told, llm.Part{Kind: llm.Text, Text: string(data.Compact())})
		}
		if told != nil {
			parts = append(parts, llm.Part{Kind: llm.Text, Text: fmt.Sprintf("[The widget of %s reports this. It is not from the user.]", entry.Call.Tool)})
			parts = append(append(parts, told...), llm.Part{Kind: llm.Text, Text: "[End of the widget's report.]"})
		}
		widget.Context = nil
		c.transcript.Entries[i].Call.Widget = &widget
	}
	return parts
}

// KeepWidget stores the state or the model's context of a call's widget. Nil leaves either as it is.
func (c *Chat) KeepWidget(index int, state, context wire.Value) error {
	found := false
	c.update(index, "", func(entry *Entry) {
		found = entry.Call.Widget != nil
		if !found {
			return
		}
		widget := *entry.Call.Widget
		if state != nil {
			widget.State = state
		}
		if context != nil {
			widget.Context = context
		}
		entry.Call.Widget = &widget
	})
	if !found {
		return noWidgetAt(index)
	}
	return nil
}

// FollowUp makes the entry for a message that the widget of a call posts.
// It is only text, so that a widget can reach no prompt or resource through it.
func (c *Chat) FollowUp(index int, text string) ([]Entry, error) {
	entries := c.Transcript().Entries
	if index < 0 || index >= len(entries) || entries[index].Call.Widget == nil {
		return nil, noWidgetAt(index)
	}
	if strings.TrimSpace(text) == "" {
		return nil, errEmpty
	}
	return []Entry{{Message: llm.Say(llm.User, text), Typed: text, From: entries[index].Call.Tool}}, nil
}

func widgetOf(tool *menu.Tool) *Widget {
	if tool.Widget == nil {
		return nil
	}
	return &Widget{Widget: *tool.Widget}
}

func noWidgetAt(index int) error {
	return fmt.Errorf("entry %d of this conversation is no call with a widget", index)
}
