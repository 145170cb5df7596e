package lint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// A review holds what rules need to know of the whole menu, worked out once.
type review struct {
	menu       *menu.Menu
	cfg        *config.Config
	tools      []*tool
	servers    map[string]*config.Server
	median     int              // length of a description
	duplicates map[*tool]*tool  // an earlier tool that reads alike
	widgets    map[string]*tool // the first tool with an output schema, by widget
	claimed    map[string]bool  // names that fixes have given to variants
}

// A tool is a menu's tool with the parts that many rules read.
type tool struct {
	*menu.Tool
	description string // with white space collapsed
	schema      wire.Value
	params      []param
	texts       []text
	forModel    bool // false if only a widget sees it
}

func newReview(m *menu.Menu, cfg *config.Config) *review {
	r := &review{menu: m, cfg: cfg, servers: map[string]*config.Server{}, claimed: map[string]bool{}}
	for _, server := range cfg.Servers {
		r.servers[server.Name] = server
	}
	for _, t := range m.Tools {
		schema := t.Definition.Get("inputSchema")
		r.tools = append(r.tools, &tool{
			Tool: t, description: prose.OneLine(t.Definition.Get("description").Text()),
			schema: schema, params: paramsOf(schema, schema), texts: textsOf(t.Definition), forModel: t.ForModel(),
		})
	}
	r.median, r.duplicates, r.widgets = medianLength(r.tools), findDuplicates(r.tools), firstByWidget(r.tools)
	return r
}

func (r *review) position(t *tool) config.Position {
	if t.Workflow != nil {
		return t.Workflow.At
	}
	if t.Rule == nil || t.Rule.At.Line == 0 {
		return r.servers[t.Server].At
	}
	for _, variant := range t.Rule.Variants {
		if variant.Key == t.Variant {
			return variant.At
		}
	}
	return t.Rule.At
}

// path leads to keys under the tool's rule in the config.
func (t *tool) path(keys ...string) []string { return append(t.RulePath(), keys...) }

func (t *tool) edit(value wire.Value, keys ...string) config.Edit {
	return config.Edit{Path: t.path(keys...), Value: value}
}

func (t *tool) readOnly() wire.Value { return t.Definition.Get("annotations", "readOnlyHint") }

func found(severity Severity, advice, format string, args ...any) *Finding {
	return &Finding{Severity: severity, Advice: advice, Message: fmt.Sprintf(format, args...)}
}

func dotted(path []string) string {
	parts := slices.Clone(path)
	for i, part := range parts {
		if !prose.IsName(part, "_-") {
			parts[i] = strconv.Quote(part)
		}
	}
	return strings.Join(parts, ".")
}

// some lists the first few names.
func some(names []string) string { return prose.Some(names, 6) }
