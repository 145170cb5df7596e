package gateway

import (
	"context"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/gateway/view"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/tools/sdkgen"
	"github.com/maitre-mcp/maitre/internal/tools/search"
)

// search serves search_tools.
func (f *finder) search(ctx context.Context, c *Call) (wire.Value, error) {
	r := c.request
	query, err := c.readQuery()
	if err != nil {
		return nil, err
	}
	refreshList(ctx, r, wire.Tools) // this is the client's list now
	tools, err := f.rank(ctx, r.snapshot, query)
	if err != nil {
		return nil, refusal{err}
	}
	if !query.Regex {
		f.searchesOf(r).note(r.clientName(), query.Text, tools)
	}
	content := wire.EmptyObject.With("tools", wire.Array(r.present(tools)...))
	var notes []string
	if len(tools) == 0 {
		notes = append(notes, "No tool matches. Try other words, or see what there is with "+menu.BrowseTools+".")
	}
	return searchResult(content, append(notes, r.absentServers()...)), nil
}

func (c *Call) readQuery() (query search.Query, err error) {
	query = search.Query{Text: strings.TrimSpace(c.Arguments.Get("query").Text()), Profile: c.request.session.Profile, User: c.request.session.UserID}
	if query.Text == "" {
		return query, c.wrong(`"query" must be text that says what you want to do; %s shows what there is`, menu.BrowseTools)
	}
	if query.Limit, err = c.count("limit", menu.DefaultResults, 1); err != nil {
		return query, err
	}
	query.Limit = min(query.Limit, menu.MaxResults)
	regex := c.Arguments.Get("regex").Unquoted()
	if query.Regex = regex.IsTrue(); regex.IsSet() && !query.Regex && string(regex) != "false" {
		return query, c.wrong(`"regex" must be true or false; the pattern goes in "query"`)
	}
	return query, nil
}

// count reads an argument that is a whole number, which small models write in quotes.
func (c *Call) count(key string, preset, least int) (int, error) {
	given := c.Arguments.Get(key).Unquoted()
	if !given.IsSet() {
		return preset, nil
	}
	n, ok := given.Int()
	if !ok || n < int64(least) {
		return 0, c.wrong("%q must be a whole number, %d or more", key, least)
	}
	return int(min(n, 1<<30)), nil
}

// rank searches one menu for clients of both eras, so that they share an index.
// A tool's exact name always finds it: that is how a model gets a schema back.
func (f *finder) rank(ctx context.Context, snapshot *view.Snapshot, query search.Query) ([]*menu.Tool, error) {
	m, limit := snapshot.Menu(wire.LatestLegacy), query.Limit
	query.Limit *= 2 // some may be only for widgets
	hits, err := f.service.Search(ctx, snapshot.Config, m, query)
	if err != nil {
		return nil, err
	}
	var tools []*menu.Tool
	named := m.Tool(query.Text)
	if named != nil {
		tools = append(tools, named)
	}
	for _, hit := range hits {
		if hit.Tool.Name != query.Text {
			tools = append(tools, hit.Tool)
		}
	}
	tools = menu.ForModels(tools)
	return tools[:min(limit, len(tools))], nil
}

// present gives tools as a list would, less their icons, which a model would read as base64.
func (r *route) present(tools []*menu.Tool) []wire.Value {
	definitions := make([]wire.Value, len(tools))
	for i, tool := range tools {
		definitions[i] = r.menu.Tool(tool.Name).Definition.Without("icons").Compact()
		if r.menu.Mode == config.ModeCode {
			definitions[i] = definitions[i].With("signature", wire.String(sdkgen.Signature(tool)))
		}
	}
	return definitions
}

// searchResult makes the result of a search or a browse. Its text leaves out what a client would not show a model.
func searchResult(content wire.Value, notes []string) wire.Value {
	if notes != nil {
		content = content.With("note", wire.String(strings.Join(notes, " ")))
	}
	text := content.Update("tools", func(tools wire.Value) wire.Value {
		return tools.MapItems(func(tool wire.Value) wire.Value { return tool.Without("_meta", "outputSchema", "execution") })
	})
	return wire.Object{}.Set("content", wire.Array(wire.TextBlock(string(text)))).Set("structuredContent", content).Encode()
}
