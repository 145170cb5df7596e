package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/version"
	"github.com/maitre-mcp/maitre/internal/wire"
)

func newVersion() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print maitre's version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if asJSON {
				return printJSON(cmd.OutOrStdout(), wire.Object{}.
					Set("version", wire.String(version.String())).
					Set("go", wire.String(runtime.Version())).
					Set("platform", wire.String(platform)).
					Encode())
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "maitre %s (%s, %s)\n", version.String(), runtime.Version(), platform)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, `print {"version", "go", "platform"}`)
	return cmd
}
