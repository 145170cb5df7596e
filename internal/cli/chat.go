package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/chat"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/llm"
)

const chatClient = "maitre chat"

type chatFlags struct {
	prompt, model string
	roots, allow  []string
	yes, json     bool
}

// approves reports whether the flags answer a question. --yes says "always" to
// everything, which is no answer to a form or to a tool with confirm: true.
func (f chatFlags) approves(q chat.Question) bool {
	return f.yes && q.Remember || q.Kind == chat.AskConsent && slices.Contains(f.allow, q.Tool)
}

func newChat(g *globals) *cobra.Command {
	var flags chatFlags
	cmd := &cobra.Command{
		Use:   "chat",
		Short: "Talk to a model that has the menu's tools",
		Long: `Talk to a model from the config's "models", which can call the menu's tools.
A tool that is not read-only waits for your consent. A server's prompts are
/commands, @URI attaches a resource, and Tab completes both. Ctrl-C interrupts.

With -p, or when stdin is not a terminal, it answers one prompt and exits: the
answer goes to stdout, the calls to stderr. Nobody can be asked then, so whatever
needs consent is declined, unless you give --yes. A tool that has confirm: true
needs --allow with its name. The exit status is 1 if the model fails, or stops at
a limit.`,
		Example: `  maitre chat --model local --root ./notes
  maitre chat -p "What is on my list?" --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New(`give a prompt with -p, in quotes: maitre chat -p "What is on my list?"`)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return runChat(cmd, g, flags) },
	}
	cmd.Flags().StringVarP(&flags.prompt, "prompt", "p", "", "answer `TEXT` and exit; - reads it from stdin")
	cmd.Flags().StringVar(&flags.model, "model", "", "use the model `NAME` (else the config's first)")
	cmd.Flags().StringArrayVar(&flags.roots, "root", nil, "offer servers this `FOLDER` or URI as a root; may be repeated")
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "approve sampling, and calls of tools that do not have confirm: true, without asking")
	cmd.Flags().StringArrayVar(&flags.allow, "allow", nil, allowUsage)
	cmd.Flags().BoolVar(&flags.json, "json", false, "with -p, print the answer, the calls and the tokens used as JSON")
	return cmd
}

func runChat(cmd *cobra.Command, g *globals, flags chatFlags) error {
	cfg, err := g.findConfig(false)
	if err != nil {
		return err
	}
	if _, err := cfg.Model(flags.model); err != nil {
		return usagef("%v", err)
	}
	if flags.roots, err = rootURIs(flags.roots); err != nil {
		return err
	}
	if !cmd.Flags().Changed("prompt") && isTerminal(cmd.InOrStdin()) {
		if flags.json || !isTerminal(cmd.OutOrStdout()) {
			return usagef(`a conversation needs a terminal; to use its output, give one prompt with -p`)
		}
		return converse(cmd, g, cfg, flags)
	}
	if flags.prompt == "-" || !cmd.Flags().Changed("prompt") {
		text, err := readStdin(cmd.InOrStdin(), "the prompt", cfg.MaxMessageSize)
		if err != nil {
			return err
		}
		flags.prompt = string(text)
	}
	if strings.TrimSpace(flags.prompt) == "" {
		return usagef("the prompt is empty; give one with -p, or on stdin")
	}
	return g.withApp(cmd.Context(), cfg, g.logger(cmd.ErrOrStderr(), slog.LevelWarn), func(ctx context.Context, a *app.App) error {
		return answerOnce(ctx, cmd, a, flags)
	})
}

func rootURIs(roots []string) (uris []string, err error) {
	for _, root := range roots {
		if _, err := os.Stat(root); err != nil && !strings.Contains(root, "://") {
			return nil, usagef("--root: %v; give a folder that exists, or a URI", err)
		}
		uri, err := config.RootURI(root)
		if err != nil {
			return nil, err
		}
		uris = append(uris, uri)
	}
	return uris, nil
}

// A chatReport is what -p prints with --json.
type chatReport struct {
	chat.Outcome
	Model string      `json:"model"`
	Calls []chat.Call `json:"calls"`
	Usage llm.Usage   `json:"usage"`
}

func answerOnce(ctx context.Context, cmd *cobra.Command, a *app.App, flags chatFlags) error {
	view := &chatView{out: cmd.ErrOrStderr()}
	conversation, end := a.OpenOwnChat(flags.model, chat.Options{Client: chatClient, Roots: flags.roots, Changed: view.show, Ask: unattended(view, flags)})
	defer end()
	if err := conversation.SetModel(flags.model); err != nil {
		return err
	}
	conversation.Client().AwaitServers(ctx)
	entries, err := conversation.Compose(ctx, flags.prompt)
	if err != nil {
		return err
	}
	conversation.Say(entries)
	outcome := conversation.Run(ctx, nil)
	if flags.json {
		err = printReport(cmd.OutOrStdout(), outcome, conversation.Transcript())
	} else if outcome.Answer != "" {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), prose.EscapeLines(strings.TrimRight(outcome.Answer, "\n")))
	}
	if err == nil && outcome.Stop != chat.Answered {
		return errReported
	}
	return err
}

func printReport(out io.Writer, outcome chat.Outcome, transcript chat.Transcript) error {
	report := chatReport{Outcome: outcome, Model: transcript.Model, Calls: []chat.Call{}, Usage: transcript.Usage}
	for _, entry := range transcript.Entries {
		if entry.Role == llm.Tool {
			report.Calls = append(report.Calls, entry.Call)
		}
	}
	return printData(out, report)
}

// unattended answers in the place of a user who is not there.
func unattended(view *chatView, flags chatFlags) func(context.Context, chat.Question) (chat.Answer, error) {
	return func(_ context.Context, q chat.Question) (chat.Answer, error) {
		switch {
		case q.Kind == chat.AskForm || q.Kind == chat.AskVisit:
			view.line(dim, "Declined, since nobody can be asked: %s asks: %s %s", q.Server, q.Message, q.URL)
			return chat.Answer{Action: chat.Decline}, nil
		case flags.approves(q):
			return chat.Answer{Action: chat.Accept}, nil
		case !q.Remember:
			return chat.Answer{}, fmt.Errorf("it was declined, since it has confirm: true and maitre chat -p was run without --allow %s", q.Tool)
		case q.Kind == chat.AskSampling:
			view.line(dim, "Declined the sampling request of %s; --yes approves it.", q.Server)
		}
		return chat.Answer{}, errors.New("it was declined, since maitre chat -p was run without --yes")
	}
}
