package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/maitre-mcp/maitre/internal/base/fsutil"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// A Draft is what one of a server's tools would become if some edits were saved.
type Draft struct {
	Config   *config.Config
	Tools    []*menu.Tool // several where it has variants
	Withheld string       // why there are none
	Warnings []string     // those that the edits bring
}

// ToolSource returns a tool as its server sent it, whether or not it is offered, or nil.
func (a *App) ToolSource(server, original string) wire.Value {
	for _, catalog := range a.Catalogs() {
		if catalog == nil || catalog.Server != server {
			continue
		}
		for _, source := range catalog.Entries[wire.Tools] {
			if source.Get("name").Is(original) {
				return source
			}
		}
	}
	return nil
}

// ToolNames returns a server's own names for its tools, whether or not they are offered.
func (a *App) ToolNames(server string) []string {
	var names []string
	for _, catalog := range a.Catalogs() {
		if catalog != nil && catalog.Server == server {
			for _, source := range catalog.Entries[wire.Tools] {
				names = append(names, source.Get("name").Text())
			}
		}
	}
	return names
}

// WrittenRule returns a tool's rule as the file has it, with its variables unexpanded, or nil.
func (a *App) WrittenRule(server, original string) (wire.Value, error) {
	path, text, err := a.configText()
	if err != nil {
		return nil, err
	}
	return config.Lookup(path, text, []string{"servers", server, "tools", original})
}

func (a *App) configText() (path string, text []byte, err error) {
	if path = a.Config().Path; path == "" {
		return "", nil, errors.New(`this maitre has no config file; make one with "maitre init"`)
	}
	if text, err = fsutil.ReadNamedFile(path); err != nil {
		return "", nil, fmt.Errorf("cannot read the config: %w", err)
	}
	return path, text, nil
}

// DraftTool builds one tool from the file with edits applied, and writes nothing.
func (a *App) DraftTool(profile, server, original string, edits []config.Edit) (*Draft, error) {
	cfg, err := a.draftConfig(edits)
	if err != nil {
		return nil, err
	}
	catalogs, view := a.focusOn(server, original), menu.View{Profile: cmp.Or(profile, a.options.Profile)}
	m := menu.Build(catalogs, cfg, view)
	d := &Draft{Config: cfg, Tools: toolsFrom(m, server, original)}
	if d.Tools == nil {
		d.Withheld = whyWithheld(m, server, original)
	}
	if len(edits) > 0 {
		d.Warnings = addedWarnings(a.Config(), menu.Build(catalogs, a.Config(), view), cfg, m)
	}
	if slices.ContainsFunc(edits, mayRename) {
		for _, warning := range a.profileWarnings(catalogs, cfg, server, original) {
			if !slices.Contains(d.Warnings, warning) {
				d.Warnings = append(d.Warnings, warning)
			}
		}
	}
	if s := cfg.Server(server); s != nil && s.Unusable != nil {
		d.Warnings = append(d.Warnings, cfg.Redact("the server will not start: "+s.Unusable.Error()))
	}
	return d, nil
}

func toolsFrom(m *menu.Menu, server, original string) []*menu.Tool {
	var tools []*menu.Tool
	for _, tool := range m.Tools {
		if tool.Server == server && tool.Original == original {
			tools = append(tools, tool)
		}
	}
	return tools
}

func mayRename(edit config.Edit) bool {
	const ruleDepth = 4 // servers.SERVER.tools.TOOL
	return len(edit.Path) <= ruleDepth || edit.Path[ruleDepth] == "name" || edit.Path[ruleDepth] == "variants"
}

// profileWarnings says what a new name does to each profile, since profiles know tools by their offered names.
func (a *App) profileWarnings(catalogs []*menu.Catalog, cfg *config.Config, server, original string) []string {
	var warnings []string
	for _, profile := range a.Profiles() {
		view := menu.View{Profile: profile}
		before, after := menu.Build(catalogs, a.Config(), view), menu.Build(catalogs, cfg, view)
		switch was, is := toolsFrom(before, server, original) != nil, toolsFrom(after, server, original) != nil; {
		case is && !was:
			warnings = append(warnings, fmt.Sprintf("the profile %q will start to offer this tool", profile))
		case was && !is:
			warnings = append(warnings, fmt.Sprintf("the profile %q will no longer offer this tool", profile))
		}
		warnings = append(warnings, addedWarnings(a.Config(), before, cfg, after)...)
	}
	return warnings
}

func (a *App) draftConfig(edits []config.Edit) (*config.Config, error) {
	if len(edits) == 0 {
		return a.Config(), nil
	}
	path, text, err := a.configText()
	if err != nil {
		return nil, err
	}
	edited, err := config.Splice(path, text, edits)
	if _, invalid := errors.AsType[*config.Error](err); err != nil && !invalid {
		// maitre cannot edit this text, as with TOML, but can edit the same config spelled as JSON.
		if text, err = config.Lookup(path, text, nil); err != nil {
			return nil, err
		}
		path += ".json"
		edited, err = config.Splice(path, text, edits)
	}
	if err != nil {
		return nil, err
	}
	return config.Parse(path, edited)
}

// focusOn returns the vetted catalogs with every other tool reduced to its name,
// which is all that naming and citing need of it.
func (a *App) focusOn(server, original string) []*menu.Catalog {
	bare := wire.Value(`{"inputSchema":{"type":"object"}}`)
	var focused []*menu.Catalog
	for _, catalog := range a.Catalogs() {
		if catalog == nil {
			continue
		}
		reduced := *a.pins.Vet(a.Config(), catalog)
		reduced.Entries = [len(wire.Lists)][]wire.Value{}
		for _, source := range catalog.Entries[wire.Tools] {
			if name := source.Get("name"); catalog.Server != server || !name.Is(original) {
				source = bare.With("name", name)
			}
			reduced.Entries[wire.Tools] = append(reduced.Entries[wire.Tools], source)
		}
		focused = append(focused, &reduced)
	}
	return focused
}

func whyWithheld(m *menu.Menu, server, original string) string {
	for _, w := range m.Withheld {
		if w.List == wire.Tools && w.Server == server && w.Original == original {
			return w.Reason
		}
	}
	return "its server is not part of this menu"
}

// addedWarnings compares by message, since an edit moves the lines below it.
func addedWarnings(oldConfig *config.Config, oldMenu *menu.Menu, cfg *config.Config, m *menu.Menu) []string {
	known := map[string]bool{}
	for _, warning := range slices.Concat(oldConfig.Warnings, oldMenu.Warnings) {
		known[warning.Message] = true
	}
	var added []string
	for _, warning := range slices.Concat(cfg.Warnings, m.Warnings) {
		if !known[warning.Message] {
			added = append(added, cfg.Redact(warning.Message))
		}
	}
	return added
}
