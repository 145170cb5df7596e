package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/tune"
)

type tuneFlags struct {
	runFlags
	cases          caseFlags
	level, write   bool
	rounds, budget int
	holdout        float64
	apply          string
}

func newTune(g *globals) *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune",
		Short: "Rewrite descriptions until a model picks the right tool",
		Long: `Measure the menu, show a writer the failures and the confused neighbours, have it
rewrite, and measure again. The best wording is judged once on cases that were held
back, and the original is kept if there is no real gain. No tool is ever run.

With --level, nothing is measured: descriptions are brought to one form and a like
length, by --writer or else by rule.

The outcome is a patch to the config, on stdout. --write applies it.`,
		Example: `  maitre tune --level
  maitre tune --cases cases.jsonl --model small --writer big`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return g.once(cmd, func(ctx context.Context, a *app.App) error { return f.run(ctx, cmd, a) })
		},
	}
	f.add(cmd, 1, "rewrite, and write the cases (else the measured one; with --level, a rule)")
	f.cases.add(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.level, "level", false, "only level the descriptions")
	flags.BoolVar(&f.write, "write", false, "apply the outcome to the config")
	flags.StringVar(&f.apply, "apply", "", "apply the outcome of the earlier run `ID`, and ask no model")
	flags.IntVar(&f.rounds, "rounds", 5, "rewrite at most `N` times")
	flags.IntVar(&f.budget, "budget", 2000, "make at most `N` requests, to the model and the writer together")
	flags.Float64Var(&f.holdout, "holdout", 0.5, "hold back this `SHARE` of the cases for the final judgement")
	cmd.MarkFlagsMutuallyExclusive("level", "apply", "cases")
	cmd.MarkFlagsMutuallyExclusive("level", "apply", "generate")
	return cmd
}

func (f *tuneFlags) run(ctx context.Context, cmd *cobra.Command, a *app.App) error {
	subject, err := a.Subject(ctx, "")
	if err != nil {
		return err
	}
	f.toStderr = true
	var report *tune.Report
	switch {
	case f.apply != "":
		f.write = !f.dryRun
		report, err = subject.StoredTuning(ctx, f.apply)
	case f.level:
		report, err = f.runLevel(ctx, cmd, a, subject)
	default:
		report, err = f.runLoop(ctx, cmd, a, subject)
	}
	if err != nil || report == nil || len(report.Proposals) == 0 {
		return err
	}
	return f.offer(ctx, cmd, a, report)
}

func (f *tuneFlags) runLevel(ctx context.Context, cmd *cobra.Command, a *app.App, subject *app.Subject) (report *tune.Report, err error) {
	if f.writer == "" {
		f.writer = f.model // with nothing to measure, a model that is named can only be meant to write
	}
	writer, err := f.writerOr(a, nil)
	if err != nil {
		return nil, err
	}
	var estimate eval.Estimate
	if m, err := subject.Menu(ctx, nil); err == nil && writer != nil {
		estimate.WriterRequests = len(m.Tools())
	}
	err = f.carryOut(ctx, cmd, a, estimate, func(s *eval.Session) (_ eval.Report, err error) {
		report, err = tune.Level(ctx, s, subject, writer)
		return report, err
	})
	return report, err
}

func (f *tuneFlags) runLoop(ctx context.Context, cmd *cobra.Command, a *app.App, subject *app.Subject) (report *tune.Report, err error) {
	if inRange := f.holdout > 0 && f.holdout < 1; !inRange || f.rounds < 1 {
		return nil, usagef("--holdout takes a share between 0 and 1, and --rounds a number from 1 up")
	}
	tuner := tune.Tuner{Subject: subject, Holdout: f.holdout, Rounds: f.rounds, Budget: f.budget}
	if tuner.Settings, err = f.settings(a); err != nil {
		return nil, err
	}
	tuner.NamesOnly = f.cases.namesOnly
	if tuner.Writer, err = f.writerOr(a, tuner.Model); err != nil {
		return nil, err
	}
	m, err := subject.Menu(ctx, nil)
	if err != nil {
		return nil, err
	}
	source, err := f.cases.source(cmd, a.Config(), m, tuner.Writer)
	if err != nil {
		return nil, err
	}
	tuner.Cases = source.cases
	estimate, err := tuner.Estimate(m)
	if err != nil {
		return nil, usagef("%v", err)
	}
	estimate.WriterRequests += source.writerRequests
	err = f.carryOut(ctx, cmd, a, estimate, func(s *eval.Session) (_ eval.Report, err error) {
		if tuner.Cases, err = source.get(ctx, s); err != nil {
			return nil, err
		}
		if report, err = tuner.Run(ctx, s); err == nil {
			source.describe(&report.Header, m)
		}
		return report, err
	})
	return report, err
}

// offer prints the proposals as a patch, and applies it under --write.
func (f *tuneFlags) offer(ctx context.Context, cmd *cobra.Command, a *app.App, report *tune.Report) error {
	plan, err := a.PlanEdits(tune.Edits(report.Proposals))
	if err != nil {
		return err
	}
	patch := plan.Change.Diff()
	if patch == "" && plan.Unwritable != nil {
		notef(cmd, "maitre cannot edit this config (%v). Merge this into it by hand:", plan.Unwritable)
		patch = config.Snippet(plan.Edits)
	}
	if isTerminal(cmd.OutOrStdout()) {
		patch = prose.EscapeLines(patch)
	}
	if !f.json {
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSuffix(patch, "\n")); err != nil {
			return err
		}
	}
	if !f.write {
		notef(cmd, `Nothing is written. To apply this, run "maitre tune --apply %s", or accept tools one by one in the console.`, report.ID)
		return nil
	}
	if err := a.WritePlan(plan); err != nil {
		return err
	}
	notef(cmd, "Reworded %s in %s.", prose.Counted(len(report.Proposals), "tool"), plan.Change.Path)
	_, err = a.RememberPlan(ctx, "Tune: "+report.Summary(), plan)
	return err
}
