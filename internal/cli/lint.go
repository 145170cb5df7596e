package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/base/version"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu/lint"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

type lintFlags struct {
	format, failOn                string
	json, sarif, fix, dryRun, all bool
}

func newLint(g *globals) *cobra.Command {
	var f lintFlags
	long := `Start every server and check the menu as a model sees it. This is advice, not a
defence: it does not catch disguised text. lint_ignore in the config silences a rule.

The exit status is 1 if there are findings, or if a server is down.

Rules:`
	for _, rule := range lint.Rules() {
		long += fmt.Sprintf("\n  %-20s %s", rule.Name, rule.Summary)
	}
	cmd := &cobra.Command{
		Use:   "lint",
		Short: "Say what is wrong with the tools, and how to mend it",
		Long:  long,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return f.run(cmd, g) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.format, "format", "text", "print as `FORMAT`: text, json or sarif")
	flags.BoolVar(&f.json, "json", false, `print {"findings": […]}`)
	flags.BoolVar(&f.sarif, "sarif", false, "print SARIF 2.1.0, for code scanning")
	flags.StringVar(&f.failOn, "fail-on", "info", "exit with 1 from this `SEVERITY` up: info, warning, error or never")
	flags.BoolVar(&f.fix, "fix", false, "write the safe mendings into the config, and report what is left")
	flags.BoolVar(&f.dryRun, "dry-run", false, "with --fix, show the change and write nothing")
	flags.BoolVar(&f.all, "all", false, "list every finding, however many are alike")
	cmd.MarkFlagsMutuallyExclusive("format", "json", "sarif")
	return cmd
}

func (f *lintFlags) settle() error {
	switch {
	case !slices.Contains([]string{"text", "json", "sarif"}, f.format):
		return usagef("--format takes text, json or sarif, not %q", f.format)
	case !slices.Contains([]string{"info", "warning", "error", "never"}, f.failOn):
		return usagef("--fail-on takes info, warning, error or never, not %q", f.failOn)
	case f.dryRun && !f.fix:
		return usagef("--dry-run shows what --fix would write; give both")
	}
	f.json, f.sarif = f.json || f.format == "json", f.sarif || f.format == "sarif"
	return nil
}

// A lintRun is the outcome of one look at the menu.
type lintRun struct {
	findings []lint.Finding
	statuses []upstream.Status
	tools    int
}

func (f *lintFlags) run(cmd *cobra.Command, g *globals) error {
	if err := f.settle(); err != nil {
		return err
	}
	cfg, err := g.findConfig(false)
	if err != nil {
		return err
	}
	for _, problem := range lint.UnknownRules(cfg) {
		notef(cmd, "warning: %s", problem)
	}
	run, err := lintOnce(cmd, g, cfg, slog.LevelWarn)
	if err == nil && f.fix {
		run, err = f.mend(cmd, g, cfg, run)
	}
	if err != nil {
		return err
	}
	if err := f.print(cmd.OutOrStdout(), run); err != nil {
		return err
	}
	fails := func(x lint.Finding) bool { return f.failOn != "never" && x.Severity.AtLeast(lint.Severity(f.failOn)) }
	if err := reportDown(cmd, run.statuses); err != nil || slices.ContainsFunc(run.findings, fails) {
		return errReported
	}
	return nil
}

func lintOnce(cmd *cobra.Command, g *globals, cfg *config.Config, level slog.Level) (run lintRun, err error) {
	err = g.withApp(cmd.Context(), cfg, g.logger(cmd.ErrOrStderr(), level), func(ctx context.Context, a *app.App) error {
		m, statuses := a.Inspect(ctx)
		run = lintRun{lint.Check(m, cfg), statuses, len(m.Tools)}
		return ctx.Err()
	})
	return run, err
}

// mend writes fixes until none is left, since one can uncover another, and returns what remains.
func (f *lintFlags) mend(cmd *cobra.Command, g *globals, cfg *config.Config, run lintRun) (lintRun, error) {
	const rounds = 4
	for round := range rounds {
		edits := lint.Fixes(run.findings)
		if edits == nil {
			if round == 0 {
				notef(cmd, "Nothing can be mended automatically.")
			}
			break
		}
		change, err := config.Plan(cfg.Path, edits)
		if err != nil || bytes.Equal(change.Before, change.After) {
			return run, err
		}
		diff := cmd.OutOrStdout()
		if f.json || f.sarif {
			diff = cmd.ErrOrStderr()
		}
		if _, err := fmt.Fprintf(diff, "%s\n\n", prose.EscapeLines(strings.TrimRight(change.Diff(), "\n"))); err != nil || f.dryRun {
			return run, err
		}
		if err := change.Write(); err != nil {
			return run, err
		}
		notef(cmd, "Made %s in %s.", prose.Counted(len(edits), "edit"), cfg.Path)
		if cfg, err = loadConfig(cfg.Path); err != nil {
			return run, err
		}
		if run, err = lintOnce(cmd, g, cfg, slog.LevelError); err != nil {
			return run, err
		}
	}
	return run, nil
}

func (f *lintFlags) print(w io.Writer, run lintRun) error {
	switch {
	case f.json:
		return printJSON(w, lint.JSON(run.findings))
	case f.sarif:
		dir, _ := os.Getwd() // without it, addresses are absolute
		down := slices.ContainsFunc(run.statuses, func(s upstream.Status) bool { return s.State == upstream.Down })
		return printJSON(w, lint.SARIF(run.findings, version.String(), dir, !down))
	}
	_, err := io.WriteString(w, f.text(run))
	return err
}
