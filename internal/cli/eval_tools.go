package cli

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/runs"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

type evalToolsFlags struct {
	runFlags
	cases       caseFlags
	compare     string
	minAccuracy float64

	otherModel *config.Model // the first of the config of --compare
}

func newEvalTools(g *globals) *cobra.Command {
	var f evalToolsFlags
	cmd := &cobra.Command{
		Use:   "tools",
		Short: "Measure whether a model picks the right tool from the menu",
		Long: `Find out how often a model picks the right tool. The model gets your tools and
instructions as a client does, and one test case at a time. Its first call is scored:
the tool, and any arguments that the case lists. No tool is run. In search and code
mode, the model's searches do run, and the call after them is scored.

The exit status is 1 if the accuracy is below --min-accuracy, or if that is given
and a request failed.`,
		Example: "  maitre eval tools --generate --cases cases.jsonl",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if inRange := f.minAccuracy >= 0 && f.minAccuracy <= 1; !inRange {
				return usagef("--min-accuracy takes a share from 0 to 1, such as 0.9, not %v", f.minAccuracy)
			}
			return g.once(cmd, func(ctx context.Context, a *app.App) error {
				subject, err := subjectOf(ctx, a)
				if err != nil {
					return err
				}
				return f.withOther(cmd, g, subject, func(other *eval.Menu) error { return f.run(ctx, cmd, a, subject, other) })
			})
		},
	}
	f.add(cmd, 1, "write the cases (else the measured one)")
	f.cases.add(cmd)
	cmd.Flags().StringVar(&f.compare, "compare", "", "also measure another `MENU`: raw for no curation, a config file, or a saved tools --json")
	cmd.Flags().Float64Var(&f.minAccuracy, "min-accuracy", 0, "exit with 1 if the accuracy is below `SHARE`, such as 0.9")
	return cmd
}

// withOther calls use with the menu of --compare, or nil, while that menu's servers run.
func (f *evalToolsFlags) withOther(cmd *cobra.Command, g *globals, subject *runs.Subject, use func(*eval.Menu) error) error {
	switch f.compare {
	case "":
		return use(nil)
	case "raw":
		return use(subject.Raw())
	}
	text, _ := fsutil.ReadText(f.compare) // loading it as a config says what is wrong
	if saved, _ := wire.Validate([]byte(strings.TrimSpace(text))); saved.Get("tools").IsArray() {
		return use(&eval.Menu{Label: filepath.Base(f.compare), Listed: saved.Get("tools").Items(), Instructions: saved.Get("instructions").Text()})
	}
	cfg, err := loadConfig(f.compare)
	if err != nil {
		return err
	}
	if len(cfg.Models) > 0 {
		f.otherModel = cfg.Models[0]
	}
	return g.withApp(cmd, cfg, g.logger(cmd.ErrOrStderr(), slog.LevelWarn), func(ctx context.Context, a *app.App) error {
		subject, err := subjectOf(ctx, a)
		if err != nil {
			return err
		}
		subject.Saved.Label = filepath.Base(f.compare)
		return use(subject.Saved)
	})
}

func (f *evalToolsFlags) run(ctx context.Context, cmd *cobra.Command, a *app.App, subject *runs.Subject, other *eval.Menu) (err error) {
	tools := eval.Tools{Menu: subject.Saved, Compare: other, OtherModel: f.otherModel}
	if tools.Settings, err = f.settings(a); err != nil {
		return err
	}
	tools.NamesOnly = f.cases.namesOnly
	writer, err := f.writerOr(a, tools.Model)
	if err != nil {
		return err
	}
	set, err := f.cases.set(cmd, a.Config(), tools.Menu, writer)
	if err != nil {
		return err
	}
	plan, err := runs.PlanTools(tools, set)
	if err != nil {
		return asUsage(err)
	}
	outcome, err := f.execute(ctx, cmd, a, plan)
	if err != nil || f.dryRun {
		return err
	}
	return f.checkAccuracy(cmd, outcome.(*eval.ToolsReport))
}

func (f *evalToolsFlags) checkAccuracy(cmd *cobra.Command, report *eval.ToolsReport) error {
	switch {
	case f.minAccuracy > 0 && report.Failed > 0:
		notef(cmd, "maitre: --min-accuracy cannot be judged, since %s got no answer; run the same command again", prose.Counted(report.Failed, "request"))
	case report.Accuracy < f.minAccuracy-1e-9:
		notef(cmd, "maitre: the accuracy of %s is below --min-accuracy %v", eval.Percent(report.Accuracy), f.minAccuracy)
	default:
		return nil
	}
	return errReported
}
