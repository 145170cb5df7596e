package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/base/version"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/menu/curation"
	"github.com/maitre-mcp/maitre/internal/menu/lint"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

type lintFlags struct {
	format, failOn                string
	json, sarif, fix, dryRun, all bool
}

func newLint(g *globals) *cobra.Command {
	var f lintFlags
	long := `Find what makes your tools hard for a model to use, and how to fix each problem.
--fix writes the safe fixes into the config; you can undo them in the console.

The exit status is 1 if there are findings, or if a server is down. To silence a
rule, list it under lint_ignore in the config. lint does not catch disguised text.

Rules:`
	for _, rule := range lint.Rules() {
		long += fmt.Sprintf("\n  %-20s %s", rule.Name, rule.Summary)
	}
	cmd := &cobra.Command{
		Use:     "lint",
		Short:   "Find what makes tools hard for a model to use",
		Long:    long,
		Example: "  maitre lint --fix --dry-run",
		PreRunE: func(*cobra.Command, []string) error { return f.check() },
		RunE:    g.command(f.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.format, "format", "text", "print as `FORMAT`: text, json or sarif")
	flags.BoolVar(&f.json, "json", false, `print {"findings": […]}`)
	flags.BoolVar(&f.sarif, "sarif", false, "print SARIF 2.1.0, for code scanning")
	flags.StringVar(&f.failOn, "fail-on", "info", "exit with 1 from this `SEVERITY` up: info, warning, error or never")
	flags.BoolVar(&f.fix, "fix", false, "write the safe fixes into the config, and report what is left")
	flags.BoolVar(&f.dryRun, "dry-run", false, "with --fix, show the change and write nothing")
	flags.BoolVar(&f.all, "all", false, "list every finding, however many are alike")
	cmd.MarkFlagsMutuallyExclusive("format", "json", "sarif")
	return cmd
}

func (f *lintFlags) check() error {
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

func (f *lintFlags) run(ctx context.Context, cmd *cobra.Command, a *app.App) error {
	for _, problem := range lint.UnknownRules(a.Config()) {
		notef(cmd, "warning: %s", problem)
	}
	m, findings, err := f.checkAndFix(ctx, cmd, a)
	if err != nil {
		return err
	}
	switch w := cmd.OutOrStdout(); {
	case f.json:
		err = printJSON(w, lint.JSON(findings))
	case f.sarif:
		dir, _ := os.Getwd() // without it, addresses are absolute
		down := slices.ContainsFunc(a.Gateway.Statuses(), func(s upstream.Status) bool { return s.State == upstream.Down })
		err = printJSON(w, lint.SARIF(findings, version.String(), dir, !down))
	default:
		_, err = io.WriteString(w, f.text(findings, len(m.Tools)))
	}
	fails := func(x lint.Finding) bool { return f.failOn != "never" && x.Severity.AtLeast(lint.Severity(f.failOn)) }
	if err == nil && (reportDown(cmd, a) != nil || slices.ContainsFunc(findings, fails)) {
		return errReported
	}
	return err
}

// checkAndFix lints the menu. With --fix it writes fixes until none is left, since one can uncover another.
func (f *lintFlags) checkAndFix(ctx context.Context, cmd *cobra.Command, a *app.App) (*menu.Menu, []lint.Finding, error) {
	const maxRounds = 4
	for round := 0; ; round++ {
		m, err := inspect(ctx, a)
		if err != nil {
			return nil, nil, err
		}
		findings := lint.Check(m, a.Config())
		edits := lint.Fixes(findings)
		if f.fix && edits == nil && round == 0 {
			notef(cmd, "Nothing can be mended automatically.")
		}
		if !f.fix || edits == nil || round == maxRounds {
			return m, findings, nil
		}
		if written, err := f.write(ctx, cmd, a, edits); !written {
			return m, findings, err
		}
	}
}

// write shows what edits change and, unless this is a dry run, applies them as the console does, so that they can be undone there.
func (f *lintFlags) write(ctx context.Context, cmd *cobra.Command, a *app.App, edits []config.Edit) (written bool, err error) {
	plan, err := a.Editor.Plan(edits)
	if err != nil {
		return false, err
	}
	diff, w := plan.Change.Diff(), cmd.OutOrStdout()
	if diff == "" {
		return false, plan.Unwritable
	}
	if f.json || f.sarif {
		w = cmd.ErrOrStderr()
	}
	if _, err := fmt.Fprintf(w, "%s\n\n", prose.EscapeLines(strings.TrimRight(diff, "\n"))); err != nil || f.dryRun {
		return false, err
	}
	count := prose.Counted(len(edits), "edit")
	err = applyPlan(ctx, cmd, a, plan, "Lint: "+count, "Made "+count)
	return err == nil, err
}

// applyPlan writes a plan into the config and its history under title, and says that it has done so.
func applyPlan(ctx context.Context, cmd *cobra.Command, a *app.App, plan *curation.Plan, title, done string) error {
	saved, err := a.Editor.Apply(ctx, title, plan)
	if err != nil {
		return err
	}
	notef(cmd, "%s in %s.", done, plan.Change.Path)
	if saved.Warning != "" {
		notef(cmd, "warning: %s", saved.Warning)
	}
	return a.ConfigError()
}
