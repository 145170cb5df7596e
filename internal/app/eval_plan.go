package app

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/cases"
)

// A MeasureRequest asks for a run of eval tools, always on the whole menu.
type MeasureRequest struct {
	Profile, Model string
	Runs           int
	Typed          []cases.Case // these come first
	TypedOnly      bool         // leave out the config's cases
	// Draft, if it has edits, is measured against the saved menu. Tool names what it changes, as SERVER/ORIGINAL.
	Draft []config.Edit
	Tool  string
}

// A MeasurePlan is a request that has been checked.
type MeasurePlan struct {
	request MeasureRequest
	tools   eval.Tools
	source  string
}

// PlanMeasure checks a request, and asks no model.
func (a *App) PlanMeasure(ctx context.Context, request MeasureRequest) (p *MeasurePlan, err error) {
	p = &MeasurePlan{request: request, tools: eval.Tools{Settings: eval.Settings{Runs: request.Runs, Seed: 1}}}
	if p.tools.Model, err = a.Model(request.Model); err != nil {
		return nil, err
	}
	if p.tools.Cases, p.source, err = a.casesFor(request); err != nil {
		return nil, err
	}
	subject, err := a.Subject(ctx, request.Profile)
	if err != nil {
		return nil, err
	}
	if p.tools.Menu, err = subject.Menu(ctx, request.Draft); err != nil {
		return nil, err
	}
	if len(request.Draft) > 0 {
		if p.tools.Compare, err = subject.Menu(ctx, nil); err != nil {
			return nil, err
		}
		p.tools.Menu.Label, p.tools.Compare.Label = "draft", "saved"
		p.source = fmt.Sprintf("a draft of %s, on %s", request.Tool, p.source)
		eval.Pair(p.tools.Menu, p.tools.Compare)
	}
	return p, p.tools.Menu.Check(p.tools.Cases)
}

func (a *App) casesFor(request MeasureRequest) (all []cases.Case, source string, err error) {
	var filed []cases.Case
	if !request.TypedOnly {
		if filed, err = a.Cases(); err != nil {
			return nil, "", err
		}
	}
	var sources []string
	if len(request.Typed) > 0 {
		sources = append(sources, "typed requests")
	}
	if len(filed) > 0 {
		sources = append(sources, filepath.Base(a.Config().CasesPath()))
	}
	if sources == nil {
		return nil, "", fmt.Errorf(`there are no cases; save a call as one, or run "maitre eval tools --generate --cases %s"`, a.Config().CasesPath())
	}
	return append(append(all, request.Typed...), filed...), strings.Join(sources, " and "), nil
}

// Estimate counts the plan's requests.
func (p *MeasurePlan) Estimate() eval.Estimate { return p.tools.Estimate() }

// Cases counts its cases.
func (p *MeasurePlan) Cases() int { return len(p.tools.Cases) }

func (p *MeasurePlan) run(ctx context.Context, s *eval.Session) (eval.Report, error) {
	report, err := p.tools.Run(ctx, s, "measuring")
	if err != nil {
		return nil, err
	}
	report.Source = p.source
	report.NoteUntested(p.tools.Menu, p.tools.Cases)
	return report, nil
}
