package gateway

import (
	"context"
	"fmt"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

const (
	maxWholeGroup = 16 << 10 // bytes of definitions; a larger group's tools are given in brief
	browsePage    = 500      // tools
)

// browse serves browse_tools.
func browse(ctx context.Context, c *Call) (wire.Value, error) {
	r, path := c.request, c.Arguments.Get("path")
	if path.IsSet() && !path.IsString() {
		return nil, c.wrong(`"path" must be text, with slashes between its names`)
	}
	offset, err := c.count("offset", 0, 0)
	if err != nil {
		return nil, err
	}
	refreshList(ctx, r, wire.Tools)
	m := r.snapshot.Menu(wire.LatestLegacy)
	group := m.Group(path.Text())
	if group == nil {
		return nil, refusal{unknownGroup(m, path.Text())}
	}
	groups := make([]wire.Value, len(group.Groups))
	for i, g := range group.Groups {
		groups[i] = wire.Object{}.Set("path", wire.String(g.Path)).Set("description", wire.String(g.Summary())).Set("count", wire.Int(int64(g.Count))).Encode()
	}
	content := wire.Object{}.Set("groups", wire.Array(groups...))
	tools := group.Tools[min(offset, len(group.Tools)):]
	if len(tools) > browsePage {
		tools, content = tools[:browsePage], content.Set("next_offset", wire.Int(int64(offset+browsePage)))
	}
	definitions, notes := r.presentGroup(tools)
	return searchResult(content.Set("tools", wire.Array(definitions...)).Encode(), append(notes, r.absentServers()...)), nil
}

// presentGroup must not bring back the flood that the mode is there to stop.
func (r *route) presentGroup(tools []*menu.Tool) (definitions []wire.Value, notes []string) {
	size := 0
	for _, tool := range tools {
		size += len(tool.Definition)
	}
	if size <= maxWholeGroup {
		return r.present(tools), nil
	}
	for _, tool := range tools {
		definitions = append(definitions, tool.Brief())
	}
	return definitions, []string{"The tools are in brief. Give " + menu.SearchTools + " a tool's name for its parameters."}
}

func unknownGroup(m *menu.Menu, path string) error {
	fix := `leave "path" out to see the top groups`
	if nearest := m.NearestGroups(path); nearest != nil {
		fix = "did you mean " + strings.Join(nearest, ", ") + "?"
	}
	return fmt.Errorf("there is no group %.200q; %s", path, fix)
}
