package cli

import (
	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/config"
)

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of maitre.yaml, for editors",
		Long: `Print the JSON Schema of maitre.yaml, so that your editor can complete and check it.
Save the schema beside the config, and start the config with this line:

  # yaml-language-server: $schema=maitre.schema.json`,
		Example: "  maitre schema > maitre.schema.json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(config.Schema())
			return err
		},
	}
}
