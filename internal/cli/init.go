package cli

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/base/process"
	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/setup"
)

func newInit(g *globals) *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write maitre.yaml with the servers of your installed clients",
		Long: `Create maitre's config from the MCP servers that your clients already use. It writes
maitre.yaml in your config folder, or the file that --config names. Each client gets
a profile, which is a named set of servers. Secrets go to files that only you can read.

No client is changed until you run "maitre connect". Run init again to add new
servers; your edits are kept.`,
		Example: "  maitre init",
		RunE: func(cmd *cobra.Command, _ []string) error {
			system, err := setup.ThisSystem()
			if err != nil {
				return err
			}
			path, err := system.ConfigPath(g.config)
			if err != nil {
				return err
			}
			report, err := setup.Init(cmd.Context(), system, path, from)
			if _, isConfig := errors.AsType[*config.Error](err); isConfig {
				return badConfig(err)
			} else if err != nil {
				return err
			}
			return printInit(cmd.OutOrStdout(), report, path, g.config != "")
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "import `FILE`, not the installed clients")
	return cmd
}

func printInit(w io.Writer, report *setup.InitReport, path string, named bool) error {
	var out lines
	var outcome error
	next := [][]string{{"doctor"}}
	for _, s := range report.Sources {
		out.addf("%s (%s)", s.Title, s.File)
		if s.Err != nil {
			out.addf("  not imported: %v", s.Err)
			outcome = errReported
		} else if len(s.Entries) == 0 {
			out.addf("  no servers")
		}
		for _, e := range s.Entries {
			out.addf("  %s: %s", e.Name, e.Text)
			for _, note := range e.Notes {
				out.addf("    note: %s", note)
			}
		}
		if s.Connect != nil {
			next = append(next, append([]string{"connect"}, s.Connect...))
		}
	}
	if len(report.Sources) == 0 {
		out.addf("No client's servers were found. Add yours to the config, or import a file with --from FILE.")
	}
	out.addf("")
	addWritten(&out, report, path)
	out.addf("")
	out.addf("Next:")
	for _, words := range next {
		if named {
			words = append(words, "--config", path)
		}
		for i, word := range words {
			words[i] = process.QuotePath(word)
		}
		out.addf("  maitre %s", strings.Join(words, " "))
	}
	if err := out.print(w); err != nil {
		return err
	}
	return outcome
}

func addWritten(out *lines, report *setup.InitReport, path string) {
	if report.Changed {
		out.addf("Wrote %s, with %s.", path, prose.Counted(report.Added, "new server"))
	} else {
		out.addf("Nothing new; %s is unchanged.", path)
	}
	if report.Secrets != "" {
		out.addf("Secrets are in %s, which only you can read.", report.Secrets)
	}
	if report.Backup != "" {
		out.addf("Backup: %s", report.Backup)
	}
}
