package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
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

// A caseSource has the cases of a run, or will have them written.
type caseSource struct {
	cases          []cases.Case // placeholders, while they are yet to be written
	writerRequests int
	generation     *eval.Generation
	path           string
}

func (f *caseFlags) source(cmd *cobra.Command, cfg *config.Config, m *eval.Menu, writer *llm.Client) (*caseSource, error) {
	s := &caseSource{path: f.path}
	if _, err := os.Stat(cfg.CasesPath()); f.path == "" && (!f.generate || err != nil && fsutil.CheckWritable(cfg.CasesPath()) == nil) {
		s.path = cfg.CasesPath()
	}
	_, missing := os.Stat(s.path)
	switch {
	case f.path == "" && !f.generate && errors.Is(missing, fs.ErrNotExist):
		return nil, usagef("give cases with --cases FILE, or have a model write them with --generate, or put them in %s", cmp.Or(s.path, "the file of the config's cases key"))
	case f.perTool < 1:
		return nil, usagef("--per-tool takes a number from 1 up, not %d", f.perTool)
	case f.generate && errors.Is(missing, fs.ErrNotExist):
		s.generation = &eval.Generation{Writer: writer, Menu: m, PerTool: f.perTool}
		s.cases, s.writerRequests = s.generation.Placeholders()
		if s.path != "" && f.path == "" {
			notef(cmd, "The cases go to %s.", s.path)
		}
		return s, checkOutput("--cases", f.path)
	case f.generate:
		notef(cmd, "%s exists, so its cases are used and none is written.", f.path)
	}
	var err error
	if s.cases, err = cases.Read(s.path); err == nil {
		err = m.Check(s.cases)
	}
	if err != nil {
		return nil, usagef("%v", err)
	}
	return s, nil
}

// get returns the cases, having had them written and saved if need be.
func (s *caseSource) get(ctx context.Context, session *eval.Session) ([]cases.Case, error) {
	if s.generation == nil {
		return s.cases, nil
	}
	written, err := s.generation.Run(ctx, session)
	if s.cases = written; err != nil || s.path == "" {
		return written, err
	}
	return written, cases.Append(s.path, written...)
}

// describe puts into a report where its cases came from, and which tools they leave out.
func (s *caseSource) describe(h *eval.Header, m *eval.Menu) {
	if h.Source = filepath.Base(s.path); s.path == "" {
		h.Source = "generated"
	}
	h.NoteUntested(m, s.cases)
}
