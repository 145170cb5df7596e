package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/chat"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// maxListed is how many suggestions Tab shows.
const maxListed = 20

// ownCommands come before a server's prompt of the same name.
var ownCommands = []chat.Suggestion{
	{Line: "/help", Label: "/help", Description: "Show these commands and the servers' prompts"},
	{Line: "/tools", Label: "/tools", Description: "Show the tools that the model has"},
	{Line: "/model ", Label: "/model [NAME]", Description: "Show the models, or go on with another"},
	{Line: "/clear", Label: "/clear", Description: "Forget the conversation, and what was always allowed"},
	{Line: "/exit", Label: "/exit", Description: "Leave, as Ctrl-D does"},
}

// A conversation is maitre chat in a terminal.
type conversation struct {
	*chatView
	terminal *terminal
	app      *app.App
	chat     *chat.Chat
	flags    chatFlags
}

func converse(cmd *cobra.Command, g *globals, cfg *config.Config, flags chatFlags) error {
	t, restore, err := openTerminal(os.Stdin, os.Stdout)
	if err != nil {
		return err
	}
	defer restore()
	log := cmd.ErrOrStderr()
	if isTerminal(log) {
		log = t
	}
	c := &conversation{terminal: t, flags: flags, chatView: &chatView{out: t, streams: true, colour: os.Getenv("NO_COLOR") == ""}}
	return g.withApp(cmd.Context(), cfg, g.logger(log, slog.LevelWarn), func(ctx context.Context, a *app.App) error {
		chat, end := a.OpenOwnChat(flags.model, chat.Options{Client: chatClient, Roots: flags.roots, Changed: c.show, Ask: c.ask})
		defer end()
		c.app, c.chat = a, chat
		if err := chat.SetModel(flags.model); err != nil {
			return err
		}
		c.interruptibly(ctx, c.greet)
		return c.loop(ctx)
	})
}

func (c *conversation) greet(ctx context.Context) {
	offered := c.chat.Client().Menu(ctx)
	c.line(dim, "%s, with %s in %s mode. /help lists the commands; Ctrl-D leaves.",
		c.chat.Transcript().Model, prose.Counted(len(menu.ForModels(offered.Tools)), "tool"), offered.Mode)
}

func (c *conversation) loop(ctx context.Context) error {
	for warned := false; ; {
		c.line(plainStyle, "")
		line, err := c.terminal.readMessage(ctx, func(before string) string { return c.complete(ctx, before) })
		line = strings.TrimSpace(line)
		switch {
		case errors.Is(err, errCtrlC) && !warned:
			c.line(dim, "Press Ctrl-C again, or Ctrl-D, to leave.")
		case errors.Is(err, errCtrlC), errors.Is(err, io.EOF), line == "/exit", line == "/quit":
			return nil
		case err != nil:
			return err
		case line != "":
			c.interruptibly(ctx, func(ctx context.Context) { c.take(ctx, line) })
		}
		warned = err != nil
	}
}

func (c *conversation) interruptibly(ctx context.Context, work func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.terminal.onInterrupt(cancel)
	defer c.terminal.onInterrupt(nil)
	work(ctx)
}

func (c *conversation) take(ctx context.Context, line string) {
	switch command, argument, _ := strings.Cut(line, " "); command {
	case "/help", "/":
		c.list(c.suggest(ctx, "/"))
		c.line(dim, "@URI attaches a resource. Tab completes. Ctrl-C interrupts.")
	case "/tools":
		c.listTools(ctx)
	case "/model":
		c.chooseModel(strings.TrimSpace(argument))
	case "/clear":
		c.chat.Clear()
		c.line(dim, "The conversation is empty.")
	default:
		entries, err := c.chat.Compose(ctx, line)
		if err != nil {
			c.line(red, "error: %v", err)
			return
		}
		c.chat.Say(entries)
		c.chat.Run(ctx, nil)
	}
}

func (c *conversation) listTools(ctx context.Context) {
	var tools []chat.Suggestion
	for _, tool := range menu.ForModels(c.chat.Client().Menu(ctx).Listed) {
		tools = append(tools, chat.Suggestion{Label: tool.Name, Description: tool.Definition.Get("description").Text()})
	}
	if c.list(tools); tools == nil {
		c.line(dim, `There are no tools; "maitre doctor" checks the servers.`)
	}
}

func (c *conversation) chooseModel(name string) {
	if name == "" {
		c.list(c.models())
	} else if err := c.chat.SetModel(name); err != nil {
		c.line(red, "error: %v", err)
	}
	c.line(dim, "The model is %s.", c.chat.Transcript().Model)
}

func (c *conversation) models() (models []chat.Suggestion) {
	for _, m := range c.app.Config().Models {
		models = append(models, chat.Suggestion{Line: "/model " + m.Name, Label: m.Name, Description: m.Model})
	}
	return models
}

func (c *conversation) suggest(ctx context.Context, before string) (found []chat.Suggestion) {
	own := ownCommands
	if strings.HasPrefix(before, "/model ") {
		own = c.models()
	}
	for _, suggestion := range own {
		if before != "" && strings.HasPrefix(suggestion.Line, before) {
			found = append(found, suggestion)
		}
	}
	for _, suggestion := range chat.Complete(ctx, c.chat.Client(), before) {
		if prose.Escape(suggestion.Line) == suggestion.Line { // the editor prints its line as it is
			found = append(found, suggestion)
		}
	}
	return found
}

// complete extends the text as far as all suggestions agree, and lists them where they differ.
func (c *conversation) complete(ctx context.Context, before string) string {
	found := c.suggest(ctx, before)
	if len(found) == 0 {
		return before
	}
	shared := found[0].Line
	for _, suggestion := range found {
		for !strings.HasPrefix(suggestion.Line, shared) {
			shared = shared[:len(shared)-1]
		}
	}
	if len(found) == 1 {
		return shared
	}
	c.list(found[:min(len(found), maxListed)])
	if len(found) > maxListed {
		c.line(dim, "and more; type on to narrow them")
	}
	if shared = strings.ToValidUTF8(shared, ""); strings.HasPrefix(shared, before) {
		return shared
	}
	return before
}

func (c *conversation) list(suggestions []chat.Suggestion) {
	width := 0
	for _, suggestion := range suggestions {
		width = min(max(width, len([]rune(suggestion.Label))), 44)
	}
	for _, suggestion := range suggestions {
		c.line(plainStyle, "  %-*s  %s", width, suggestion.Label, shortened(suggestion.Description, 60))
	}
}
