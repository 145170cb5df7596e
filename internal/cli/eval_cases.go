package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
	"github.com/maitre-mcp/maitre/internal/eval/runs"
	"github.com/maitre-mcp/maitre/internal/llm"
)

// caseFlags say where the cases of eval tools and tune come from.
type caseFlags struct {
	path                string
	generate, namesOnly bool
	perTool             int
}

func (f *caseFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.path, "cases", "", `read cases from `+"`FILE`"+` (else the config's), one to a line: {"query": "…", "tools": ["name"]}`)
	flags.BoolVar(&f.generate, "generate", false, "have the writer make the cases; they are saved as the cases file, if there is none yet")
	flags.BoolVar(&f.namesOnly, "names-only", false, "score which tool is called, and not its arguments")
	flags.IntVar(&f.perTool, "per-tool", 4, "with --generate, write `N` cases for each tool")
}

func (f *caseFlags) set(cmd *cobra.Command, cfg *config.Config, m *eval.Menu, writer *llm.Client) (*runs.CaseSet, error) {
	path := f.path
	if _, err := os.Stat(cfg.CasesPath()); f.path == "" && (!f.generate || err != nil && fsutil.CheckWritable(cfg.CasesPath()) == nil) {
		path = cfg.CasesPath()
	}
	_, missing := os.Stat(path)
	switch {
	case f.path == "" && !f.generate && errors.Is(missing, fs.ErrNotExist):
		return nil, usagef("give cases with --cases FILE, or have a model write them with --generate, or put them in %s", cmp.Or(path, "the file of the config's cases key"))
	case f.perTool < 1:
		return nil, usagef("--per-tool takes a number from 1 up, not %d", f.perTool)
	case f.generate && errors.Is(missing, fs.ErrNotExist):
		if path != "" && f.path == "" {
			notef(cmd, "The cases go to %s.", path)
		}
		return runs.Generate(eval.Generation{Writer: writer, Menu: m, PerTool: f.perTool}, path), checkOutput("--cases", f.path)
	case f.generate:
		notef(cmd, "%s exists, so its cases are used and none is written.", f.path)
	}
	all, err := cases.Read(path)
	return &runs.CaseSet{Cases: all, Source: filepath.Base(path)}, asUsage(err)
}
