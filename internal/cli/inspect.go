package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// lastWords is how many lines of a failed server's stderr are shown without --verbose.
const lastWords = 20

// reportDown says why each server that is down is so, with its last words.
func reportDown(cmd *cobra.Command, statuses []upstream.Status) error {
	var outcome error
	for _, status := range statuses {
		if status.State != upstream.Down {
			continue
		}
		outcome = errReported
		notef(cmd, "maitre: server %q is down: %s", status.Server, prose.Escape(fmt.Sprint(status.Err)))
		for _, line := range status.Stderr[max(0, len(status.Stderr)-lastWords):] {
			notef(cmd, "  | %s", prose.Escape(line))
		}
	}
	return outcome
}
