package app

import (
	"cmp"
	"context"
	"fmt"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/upstream"
)

// A Subject is a profile's menu, to measure as it is or as edits would make it.
type Subject struct {
	app     *App
	profile string
}

// Subject waits for the profile's servers. It fails if one is down, since a menu without it is another menu.
func (a *App) Subject(ctx context.Context, profile string) (*Subject, error) {
	s := &Subject{a, cmp.Or(profile, a.options.Profile)}
	rules, err := a.Config().Profile(s.profile)
	if err != nil {
		return nil, err
	}
	client := a.NewClient(gateway.LocalOptions{Profile: s.profile})
	defer client.Close()
	m := client.Inspect(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	for _, status := range a.Statuses() {
		if status.State == upstream.Down && rules.Has(status.Server) {
			return nil, fmt.Errorf("server %q is down, so the menu is not whole: %w; mend it, or switch it off with enabled: false", status.Server, status.Err)
		}
	}
	if len(m.Tools) == 0 {
		return nil, fmt.Errorf("the menu has no tools to measure; add a server to %s", a.Config().Path)
	}
	return s, nil
}

// Menu implements tune.Subject.
func (s *Subject) Menu(_ context.Context, edits []config.Edit) (*eval.Menu, error) {
	cfg, err := s.app.draftConfig(edits)
	if err != nil {
		return nil, err
	}
	return s.rehearse(cfg, s.profile, cmp.Or(s.profile, "menu")), nil
}

// Raw returns the menu that the same servers make with no curation.
func (s *Subject) Raw() *eval.Menu {
	cfg := s.app.Config()
	rules, _ := cfg.Profile(s.profile) // Subject has checked it
	return s.rehearse(cfg.Raw(rules), "", "raw")
}

func (s *Subject) rehearse(cfg *config.Config, profile, label string) *eval.Menu {
	rehearsal := s.app.start(upstream.OnDemand).Rehearse(cfg, profile)
	source := rehearsal.Menu()
	m := &eval.Menu{Label: label, Source: source, Listed: eval.Shown(source.Listed)}
	if source.Provided != nil {
		m.Look, m.FirstCall = rehearsal.Look, rehearsal.FirstCall
	}
	return m
}

// Place implements tune.Subject. Under a profile it is the profile's own rule,
// since a wording was measured only among that profile's tools.
func (s *Subject) Place(tool *menu.Tool) []string {
	if s.profile != "" {
		return []string{"profiles", s.profile, "tools", tool.Name}
	}
	return tool.RulePath()
}
