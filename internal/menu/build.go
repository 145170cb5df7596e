package menu

import (
	"fmt"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/wire"
)

// A builder holds a menu while it is being made.
type builder struct {
	cfg      *config.Config
	view     View
	enabled  []*config.Server // with or without a catalog
	sections []*section
	hidden   *hidePatterns
	menu     *Menu
}

// A section is one server's part of the menu.
type section struct {
	server    *config.Server
	catalog   *Catalog
	rules     map[string]*config.Tool
	entries   [len(wire.Lists)][]*entry
	citations citations
}

// An entry is a tool, prompt, resource or template on its way to the menu.
type entry struct {
	original   string // its name, URI or template at the server
	name       string // the offered name of a tool or prompt
	source     wire.Value
	definition wire.Value
}

// Build makes the menu, in the order of cfg.Servers. A server that is switched
// off or has no catalog contributes nothing.
func Build(catalogs []*Catalog, cfg *config.Config, view View) *Menu {
	b := newBuilder(catalogs, cfg, view)
	b.each(b.admit)
	b.each(b.selectTools)
	b.nameTools()
	b.namePrompts()
	b.each(b.cite)
	b.each(b.offerURIs)
	b.each(b.curate)
	b.joinInstructions()
	b.encodeLists()
	return b.menu
}

func newBuilder(catalogs []*Catalog, cfg *config.Config, view View) *builder {
	b := &builder{cfg: cfg, view: view, hidden: newHidePatterns(cfg.HideParams)}
	byServer := make(map[string]*Catalog, len(catalogs))
	for _, catalog := range catalogs {
		if catalog != nil {
			byServer[catalog.Server] = catalog
		}
	}
	for _, server := range cfg.Servers {
		if !server.Enabled {
			continue
		}
		b.enabled = append(b.enabled, server)
		if catalog := byServer[server.Name]; catalog != nil {
			b.sections = append(b.sections, newSection(server, catalog))
		}
	}
	b.menu = &Menu{tools: map[string]*Tool{}, prompts: map[string]*Prompt{}, uris: newURITable(b.enabled)}
	return b
}

func newSection(server *config.Server, catalog *Catalog) *section {
	s := &section{server: server, catalog: catalog, rules: make(map[string]*config.Tool, len(server.Tools))}
	for _, rule := range server.Tools {
		s.rules[rule.Key] = rule
	}
	return s
}

func (b *builder) each(step func(*section)) {
	for _, s := range b.sections {
		step(s)
	}
}

// sift withholds the entries of a list for which check gives a reason.
func (b *builder) sift(s *section, list wire.List, check func(*entry) error) {
	s.entries[list] = slices.DeleteFunc(s.entries[list], func(e *entry) bool {
		err := check(e)
		if err != nil {
			b.menu.Withheld = append(b.menu.Withheld, Withheld{s.server.Name, e.original, err.Error(), list, e.source})
		}
		return err != nil
	})
}

// warn notes a problem with what stands under the server in the config.
func (b *builder) warn(server *config.Server, at config.Position, format string, args ...any) {
	message := "servers." + server.Name + fmt.Sprintf(format, args...)
	b.menu.Warnings = append(b.menu.Warnings, config.Problem{At: at, Message: message})
}

func (b *builder) joinInstructions() {
	var parts []string
	for _, s := range b.sections {
		text := s.citations.rename(s.catalog.Instructions, nil)
		if strings.TrimSpace(text.Text()) == "" {
			continue
		}
		if len(b.enabled) == 1 {
			b.menu.Instructions = text
			return
		}
		parts = append(parts, "# "+s.server.Name+"\n\n"+text.Text())
	}
	if parts != nil {
		b.menu.Instructions = wire.String(strings.Join(parts, "\n\n"))
	}
}

func (b *builder) encodeLists() {
	for list, about := range wire.Lists {
		var definitions []wire.Value
		for _, s := range b.sections {
			for _, e := range s.entries[list] {
				definitions = append(definitions, e.definition)
			}
		}
		b.menu.lists[list] = wire.EmptyObject.With(about.Field, wire.Array(definitions...))
	}
}

// set is Value.With, but leaves the bytes alone where the value is there already.
func set(object wire.Value, key string, value wire.Value) wire.Value {
	if string(object.Get(key)) == string(value) {
		return object
	}
	return object.With(key, value)
}
