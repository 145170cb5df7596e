package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/eval/runs"
)

const datasetRuns = 5

type biasFlags struct {
	runFlags
	dataset, cases, padded string
	limit                  int
	level, fourConditions  bool
}

func newEvalBias(g *globals) *cobra.Command {
	var f biasFlags
	cmd := &cobra.Command{
		Use:   "bias",
		Short: "Measure whether a model prefers tools with longer descriptions",
		Long: `Find out whether a model prefers a tool just because its description is longer.

A second model, the writer, pads each description with explanations and examples.
The bias gap is the accuracy with the right tool padded, minus that with others
padded. Only the name of the tool is scored, and an answer with no call is wrong.

With --cases, one half of your menu is padded, then the other. With --dataset, each
row is measured with no tool padded, the right tool, the wrong tools, and all; the
defaults are then --runs 5 and --shuffle case.`,
		Example: "  maitre eval bias --cases cases.jsonl --dry-run",
		RunE:    g.command(f.run),
	}
	f.add(cmd, 1, "pad the tools, and level them (else a rule does)")
	flags := cmd.Flags()
	flags.StringVar(&f.dataset, "dataset", "", "take rows from `FILE`, of When2Call or BFCL")
	flags.StringVar(&f.cases, "cases", "", "take your own cases from `FILE`, each with your whole menu")
	flags.StringVar(&f.padded, "padded", "", "read padded tools from `FILE`, and add those that the writer makes")
	flags.IntVar(&f.limit, "limit", 0, "use only the first `N` rows")
	flags.BoolVar(&f.level, "level", false, "also measure after levelling, and what that costs with no tool padded")
	flags.BoolVar(&f.fourConditions, "four-conditions", false, "with --cases, measure as for --dataset, which takes two menus for each tool")
	cmd.MarkFlagsOneRequired("dataset", "cases")
	cmd.MarkFlagsMutuallyExclusive("dataset", "cases")
	return cmd
}

func (f *biasFlags) run(ctx context.Context, cmd *cobra.Command, a *app.App) (err error) {
	if f.dataset != "" { // its tools have no order that a client gets
		f.shuffle = cmp.Or(f.shuffle, eval.ShuffleCase)
		if !cmd.Flags().Changed("runs") {
			f.runs = datasetRuns
		}
	}
	bias := eval.Bias{Level: f.level}
	if bias.Settings, err = f.settings(a); err != nil {
		return err
	}
	if bias.Writer, err = f.writerOr(a, nil); err != nil {
		return err
	}
	if err := f.addRows(ctx, a, &bias); err != nil {
		return err
	}
	if f.limit > 0 {
		bias.Rows = bias.Rows[:min(f.limit, len(bias.Rows))]
	}
	if bias.Padding, err = eval.ReadPadding(f.padded); err == nil && bias.Writer == nil && !f.dryRun {
		err = bias.Padding.CheckComplete(bias.Rows)
	}
	if err != nil {
		return asUsage(err)
	}
	_, err = f.execute(ctx, cmd, a, runs.Plan{Estimate: bias.Estimate(), Work: func(ctx context.Context, s *eval.Session) (eval.Report, error) {
		outcome, err := bias.Run(ctx, s)
		if err == nil {
			outcome.Source = filepath.Base(cmp.Or(f.dataset, f.cases))
		}
		return outcome, err
	}})
	return err
}

func (f *biasFlags) addRows(ctx context.Context, a *app.App, bias *eval.Bias) (err error) {
	if f.dataset != "" {
		bias.Rows, err = cases.ReadDataset(f.dataset)
		return asUsage(err)
	}
	subject, err := subjectOf(ctx, a)
	if err != nil {
		return err
	}
	all, err := cases.Read(f.cases)
	if err == nil {
		err = bias.OnMenu(subject.Saved, all, !f.fourConditions)
	}
	return asUsage(err)
}
