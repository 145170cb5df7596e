package menu

import (
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/wire"
)

// addWorkflows offers the workflows as the tools of one more server, so that
// naming, profiles and hidden parameters treat them like any other.
func (b *builder) addWorkflows() {
	if _, err := b.cfg.Profile(b.view.Profile); err != nil || len(b.cfg.Workflows) == 0 || !b.profile.Has(config.WorkflowServer) {
		return
	}
	server := &config.Server{Name: config.WorkflowServer, At: b.cfg.Workflows[0].At, Enabled: true, Trust: true}
	catalog := &Catalog{
		Server: server.Name, Revision: wire.LatestLegacy,
		Info: wire.EmptyObject.With("description", wire.String("Saved scripts that each do a job of several steps.")),
	}
	byName := make(map[string]*config.Workflow, len(b.cfg.Workflows))
	for _, w := range b.cfg.Workflows {
		byName[w.Name] = w
		server.Tools = append(server.Tools, &config.Tool{
			Key: w.Name, At: w.At, Name: w.Name, Confirm: w.Confirm, Examples: w.Examples, LintIgnore: w.LintIgnore,
		})
		catalog.Entries[wire.Tools] = append(catalog.Entries[wire.Tools], define(w.Name, w.Description, w.InputSchema(), w.ReadOnly))
	}
	s := newSection(server, catalog)
	s.workflows = byName
	b.enabled, b.sections = append(b.enabled, server), append(b.sections, s)
}
