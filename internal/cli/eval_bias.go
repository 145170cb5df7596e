package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
)

type biasFlags struct {
	runFlags
	dataset, cases, padded string
	limit                  int
	level                  bool
}

func newEvalBias(g *globals) *cobra.Command {
	var f biasFlags
	cmd := &cobra.Command{
		Use:   "bias",
		Short: "Measure how far longer descriptions sway a model",
		Long: `Pad tools' descriptions with workings and examples, and measure four conditions:
baseline, the correct tool replaced by its padded form, the incorrect tools
replaced, and all replaced. The bias gap is the second less the third.

Only the tool's name is scored, and no call counts as wrong.`,
		Example: "  maitre eval bias --dataset when2call_test_llm_judge.jsonl --model local --writer big --padded padded.jsonl --level",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return g.once(cmd, func(ctx context.Context, a *app.App) error { return f.run(ctx, cmd, a) })
		},
	}
	f.add(cmd, 5, "pad the tools, and level them (else a rule does)")
	flags := cmd.Flags()
	flags.StringVar(&f.dataset, "dataset", "", "take rows from `FILE`, of When2Call or BFCL")
	flags.StringVar(&f.cases, "cases", "", "take your own cases from `FILE`, each with your whole menu")
	flags.StringVar(&f.padded, "padded", "", "read padded tools from `FILE`, and add those that the writer makes")
	flags.IntVar(&f.limit, "limit", 0, "use only the first `N` rows")
	flags.BoolVar(&f.level, "level", false, "also measure the four conditions after levelling")
	cmd.MarkFlagsOneRequired("dataset", "cases")
	cmd.MarkFlagsMutuallyExclusive("dataset", "cases")
	return cmd
}

func (f *biasFlags) run(ctx context.Context, cmd *cobra.Command, a *app.App) (err error) {
	bias := eval.Bias{Level: f.level}
	if bias.Settings, err = f.settings(a); err != nil {
		return err
	}
	if bias.Writer, err = f.writerOr(a, nil); err != nil {
		return err
	}
	if bias.Rows, err = f.rows(ctx, a); err != nil {
		return err
	}
	if f.limit > 0 {
		bias.Rows = bias.Rows[:min(f.limit, len(bias.Rows))]
	}
	if bias.Padding, err = eval.ReadPadding(f.padded); err == nil && bias.Writer == nil && !f.dryRun {
		err = bias.Padding.Explain(bias.Rows)
	}
	if err != nil {
		return usagef("%v", err)
	}
	return f.carryOut(ctx, cmd, a, bias.Estimate(), func(s *eval.Session) (eval.Report, error) {
		report, err := bias.Run(ctx, s)
		if err == nil {
			report.Source = filepath.Base(cmp.Or(f.dataset, f.cases))
		}
		return report, err
	})
}

func (f *biasFlags) rows(ctx context.Context, a *app.App) (rows []cases.Row, err error) {
	if f.dataset != "" {
		if rows, err = cases.ReadDataset(f.dataset); err != nil {
			return nil, usagef("%v", err)
		}
		return rows, nil
	}
	subject, err := a.Subject(ctx, "")
	if err != nil {
		return nil, err
	}
	m, err := subject.Menu(ctx, nil)
	if err != nil {
		return nil, err
	}
	own, err := cases.Read(f.cases)
	if err == nil {
		rows, err = m.Rows(own)
	}
	if err != nil {
		return nil, usagef("%v", err)
	}
	return rows, nil
}
