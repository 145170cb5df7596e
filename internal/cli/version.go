package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/base/version"
)

func newVersion() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print maitre's version, and what it was built from",
		Long:    `Print maitre's version and what it was built from, as for a bug report.`,
		Example: "  maitre version",
		RunE: func(cmd *cobra.Command, _ []string) error {
			b := version.Current()
			if asJSON {
				return printData(cmd.OutOrStdout(), b)
			}
			source := ""
			if b.Commit != "" {
				source = fmt.Sprintf(", commit %.12s of %s", b.Commit, b.Date)
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "maitre %s (%s, %s%s)\n", b.Version, b.Go, b.Platform, source)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, `print {"version", "commit", "date", "go", "platform"}`)
	return cmd
}
