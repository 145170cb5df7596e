package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/eval/runs"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// stderrLines is how many lines of a failed server's stderr are shown without --verbose.
const stderrLines = 20

// reportDown says why each failed server is down, with the end of its stderr.
func reportDown(cmd *cobra.Command, a *app.App) error {
	var outcome error
	for _, status := range a.Gateway.Statuses() {
		if status.State != upstream.Down {
			continue
		}
		outcome = errReported
		notef(cmd, "maitre: server %q is down: %s", status.Server, prose.Escape(fmt.Sprint(status.Err)))
		for _, line := range status.Stderr[max(0, len(status.Stderr)-stderrLines):] {
			notef(cmd, "  | %s", prose.Escape(line))
		}
	}
	return outcome
}

// inspect starts every server, waits until each is up or has failed, and returns the menu.
func inspect(ctx context.Context, a *app.App) (*menu.Menu, error) {
	a.Start(upstream.OnDemand)
	return a.Profiles.Inspect(ctx, "")
}

// subjectOf is inspect for a command that measures the menu.
func subjectOf(ctx context.Context, a *app.App) (*runs.Subject, error) {
	a.Start(upstream.OnDemand)
	return runs.NewSubject(ctx, a.Profiles, "")
}
