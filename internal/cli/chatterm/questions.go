package chatterm

import (
	"context"
	"fmt"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/chat"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func (c *Session) ask(ctx context.Context, q chat.Question) (chat.Answer, error) {
	if c.options.approves(q) {
		return chat.Answer{Action: chat.Accept}, nil
	}
	defer c.terminal.borrow()()
	defer c.hold()()
	switch q.Kind {
	case chat.AskConsent:
		c.line(yellow, "Run %s?", q.Tool)
		c.block(q.Shown)
	case chat.AskSampling:
		c.line(yellow, "The server %s wants to ask the model %s:", q.Server, q.Model)
		c.block(samplingText(q))
	case chat.AskVisit:
		c.line(yellow, "The server %s wants you to open a page at %s:", q.Server, q.Host)
		c.block(q.Message + "\n" + q.URL)
		return c.choose(ctx, "Open it if you trust it. Done? [y]es, [n]o: ", false)
	case chat.AskForm:
		c.line(yellow, "The server %s asks:", q.Server)
		c.block(q.Message)
		return c.fillForm(ctx, q.Fields)
	}
	if q.Remember {
		return c.choose(ctx, "[y]es once, [a]lways, [n]o: ", true)
	}
	return c.choose(ctx, "[y]es, [n]o: ", false)
}

// choose asks until it has an answer. An empty line is none, so that a stray Enter decides nothing.
func (c *Session) choose(ctx context.Context, prompt string, remember bool) (chat.Answer, error) {
	for {
		line, err := c.terminal.readLine(ctx, prompt, nil)
		switch word := strings.ToLower(strings.TrimSpace(line)); {
		case err != nil:
			return chat.Answer{Action: chat.Cancel}, ctx.Err()
		case word == "y" || word == "yes" || word == "once":
			return chat.Answer{Action: chat.Accept}, nil
		case word == "n" || word == "no":
			return chat.Answer{Action: chat.Decline}, nil
		case remember && (word == "a" || word == "always"):
			return chat.Answer{Action: chat.Always}, nil
		}
	}
}

// samplingText is all that the model would be sent.
func samplingText(q chat.Question) string {
	var lines []string
	if q.Sample.System != "" {
		lines = append(lines, "system: "+q.Sample.System)
	}
	for _, message := range q.Sample.Messages {
		line := message.Role + ": " + message.Text()
		for _, medium := range message.Media() {
			line += fmt.Sprintf(" [%s, %s]", medium.Kind, medium.MIME)
		}
		for _, call := range message.Calls {
			line += fmt.Sprintf(" [calls %s %s]", call.Name, []byte(call.Arguments))
		}
		lines = append(lines, line)
	}
	for _, tool := range q.Sample.Tools {
		lines = append(lines, "its own tool: "+string(tool))
	}
	if q.Sample.MaxTokens > 0 {
		lines = append(lines, "(up to "+prose.Counted(q.Sample.MaxTokens, "token")+")")
	}
	return strings.Join(lines, "\n")
}

func (c *Session) fillForm(ctx context.Context, fields []chat.Field) (chat.Answer, error) {
	if len(fields) == 0 {
		return c.choose(ctx, "[y]es, [n]o: ", false)
	}
	answer, err := c.choose(ctx, "Answer its "+prose.Counted(len(fields), "question")+"? [y]es, [n]o: ", false)
	if answer.Action != chat.Accept {
		return answer, err
	}
	var content wire.Object
	for _, field := range fields {
		value, err := c.fillField(ctx, field)
		if err != nil {
			return chat.Answer{Action: chat.Cancel}, ctx.Err()
		}
		content = content.Set(field.Name, value)
	}
	c.block(string(content.Encode()))
	answer, err = c.choose(ctx, "Send this? [y]es, [n]o: ", false)
	answer.Content = content.Encode()
	return answer, err
}

func (c *Session) fillField(ctx context.Context, field chat.Field) (wire.Value, error) {
	note := "optional"
	if field.Default.IsSet() {
		note = "default " + string(field.Default)
	} else if field.Required {
		note = "required"
	}
	kind := map[string]string{"boolean": "yes or no, ", "array": "several, with commas between, ", "number": "number, ", "integer": "whole number, "}[field.Type]
	c.line(bold, "%s (%s%s)", field.Title, kind, note)
	if field.Description != "" {
		c.line(dim, "%s", field.Description)
	}
	for i, choice := range field.Choices {
		c.line(plainStyle, "  %d. %s", i+1, choice.Title)
	}
	for {
		line, err := c.terminal.readLine(ctx, ": ", nil)
		if err != nil {
			return nil, err
		}
		value, err := field.Read(line)
		if err == nil {
			return value, nil
		}
		c.line(red, "%v", err)
	}
}
