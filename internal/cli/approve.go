package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu/pins"
)

type approveFlags struct {
	all, json bool
}

func newApprove(g *globals) *cobra.Command {
	var flags approveFlags
	cmd := &cobra.Command{
		Use:   "approve [TOOL...]",
		Short: "Review and accept the changes that servers have made to their tools",
		Long: `Review the tools that a server has changed, and accept the changes. maitre keeps
a record of each tool's definition, called a pin, so that it notices a change.

With no TOOL, this only shows the changes, and exits with 1 if there are any.
TOOL is a name from "maitre tools", or SERVER/TOOL with the name that the server
uses. A running maitre offers an approved tool again without a restart.`,
		Example: "  maitre approve",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, names []string) error {
			if flags.all && len(names) > 0 {
				return usagef("give either --all or the tools to approve, not both")
			}
			return g.once(cmd, func(ctx context.Context, a *app.App) error { return flags.run(ctx, cmd, a, names) })
		},
	}
	cmd.Flags().BoolVar(&flags.all, "all", false, "approve every changed tool")
	cmd.Flags().BoolVar(&flags.json, "json", false, `print {"changes": […], "approved": true or false}`)
	return cmd
}

func (f approveFlags) run(ctx context.Context, cmd *cobra.Command, a *app.App, names []string) error {
	if a.Config().Pins == config.PinsOff {
		return usagef(`the config says "pins: off", so there is nothing to approve; set it to warn or block`)
	}
	if _, err := inspect(ctx, a); err != nil {
		return err
	}
	down := reportDown(cmd, a)
	changes, err := a.Pins.Changes(ctx, a.Config(), a.Gateway.Catalogs())
	if err != nil {
		return err
	}
	if len(names) > 0 {
		if changes, err = pins.Choose(a.Config(), a.Gateway.Catalogs(), changes, names); err != nil {
			return asUsage(err)
		}
	}
	return cmp.Or(f.report(ctx, cmd.OutOrStdout(), a, changes, len(names) > 0), down)
}

// report shows the changes, and approves them if that was asked for.
func (f approveFlags) report(ctx context.Context, w io.Writer, a *app.App, changes []pins.Change, named bool) error {
	if !f.json {
		if _, err := io.WriteString(w, changesText(changes)); err != nil {
			return err
		}
	}
	approve := (f.all || named) && len(changes) > 0
	if approve {
		if err := a.Pins.Approve(ctx, a.Config(), changes); err != nil {
			return err
		}
	}
	var err error
	if f.json {
		err = printJSON(w, changesJSON(changes, approve))
	} else {
		_, err = fmt.Fprintln(w, approvalSummary(len(changes), approve, named))
	}
	if err == nil && !approve && len(changes) > 0 {
		return errReported
	}
	return err
}

func approvalSummary(changes int, approved, named bool) string {
	switch {
	case approved:
		return fmt.Sprintf("Approved %s.", prose.Counted(changes, "changed tool"))
	case changes > 0:
		return prose.Counted(changes, "changed tool") + `; to approve, run this again with SERVER/TOOL or --all.`
	case named:
		return "Nothing to approve: no tool that you named has changed."
	}
	return "No tool has changed."
}

func changesText(changes []pins.Change) string {
	var text strings.Builder
	for _, change := range changes {
		fmt.Fprintf(&text, "%s\n%s\n", prose.Escape(change.Server+"/"+change.Tool), change.Diff())
	}
	return text.String()
}

func changesJSON(changes []pins.Change, approved bool) wire.Value {
	items := make([]wire.Value, len(changes))
	for i, change := range changes {
		before := change.Before
		if before == nil {
			before = wire.Null
		}
		items[i] = wire.Object{}.
			Set("server", wire.String(change.Server)).
			Set("tool", wire.String(change.Tool)).
			Set("before", before).
			Set("after", change.After).
			Encode()
	}
	return wire.Object{}.Set("changes", wire.Array(items...)).Set("approved", wire.Bool(approved)).Encode()
}
