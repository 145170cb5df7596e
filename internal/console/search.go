package console

import (
	"cmp"
	"net/http"
	"strconv"
	"sync"

	"github.com/maitre-mcp/maitre/internal/app"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/menu/tokens"
	"github.com/maitre-mcp/maitre/internal/tools/search"
)

type treeTool struct {
	Name        string `json:"name"`
	Group       string `json:"group"`
	Description string `json:"description"`
	Pinned      bool   `json:"pinned"`
}

func newTreeTool(tool *menu.Tool) treeTool {
	return treeTool{tool.Name, tool.Group, tool.Definition.Get("description").Text(), tool.Pinned}
}

type searchHit struct {
	treeTool
	Tokens  int     `json:"tokens"`
	Score   float64 `json:"score"`
	Words   float64 `json:"words"`
	Meaning float64 `json:"meaning"`
	Learnt  float64 `json:"learnt"`
	Named   float64 `json:"named"`
}

// menuHandler is a handler of one profile's menu.
type menuHandler func(r *http.Request, profile string, m *menu.Menu) (any, error)

func (c *Console) onMenu(handle menuHandler) handler {
	return func(r *http.Request) (any, error) {
		profile, err := c.profileOf(r)
		if err != nil {
			return nil, err
		}
		return handle(r, c.app.Served(profile), c.app.Menu(r.Context(), profile))
	}
}

func (c *Console) searchTools(r *http.Request, profile string, m *menu.Menu) (any, error) {
	params := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(params.Get("limit"), strconv.Itoa(menu.DefaultResults)))
	switch {
	case err != nil || limit < 1 || limit > menu.MaxResults:
		return nil, failf(http.StatusBadRequest, "limit takes a number from 1 to %d", menu.MaxResults)
	case params.Get("query") == "":
		return nil, failf(http.StatusBadRequest, "give the words to search for as query")
	}
	query := search.Query{Text: params.Get("query"), Profile: profile, User: signedIn(r).UserID(), Limit: limit, Regex: params.Get("regex") == "true"}
	found, err := c.app.Search().Search(r.Context(), c.app.Config(), m, query)
	if err != nil {
		return nil, failf(http.StatusBadRequest, "%v", err)
	}
	hits := make([]searchHit, len(found))
	for i, h := range found {
		hits[i] = searchHit{newTreeTool(h.Tool), tokens.Tool(h.Tool.Definition), h.Score, h.Words, h.Meaning, h.Learnt, h.Named}
	}
	return map[string]any{"hits": hits}, nil
}

func (c *Console) searchStatus(r *http.Request, profile string, m *menu.Menu) (any, error) {
	return c.app.Search().Status(c.app.Config(), m, search.Learner{Profile: profile, User: signedIn(r).UserID()}), nil
}

func (c *Console) forgetSearches(r *http.Request, profile string, _ *menu.Menu) (any, error) {
	return struct{}{}, c.app.Search().Forget(r.Context(), profile)
}

// modeCosts keeps the last menu's, since counting thousands of tools is slow.
type modeCosts struct {
	mu    sync.Mutex // is held while they are counted
	menu  *menu.Menu
	costs []app.ModeCost
}

func (c *Console) getModes(_ *http.Request, profile string, m *menu.Menu) (any, error) {
	c.modes.mu.Lock()
	defer c.modes.mu.Unlock()
	if c.modes.menu != m {
		c.modes.menu, c.modes.costs = m, c.app.ModeCosts(profile)
	}
	return map[string]any{"mode": m.Mode, "modes": c.modes.costs}, nil
}

func (c *Console) getGroup(r *http.Request, _ string, m *menu.Menu) (any, error) {
	type treeGroup struct {
		Name        string `json:"name"`
		Path        string `json:"path"`
		Description string `json:"description"`
		Count       int    `json:"count"`
	}
	path := r.URL.Query().Get("path")
	group := m.Group(path)
	if group == nil {
		return nil, failf(http.StatusNotFound, "the menu has no group %q; /api/groups lists the top ones", path)
	}
	groups, tools := make([]treeGroup, len(group.Groups)), make([]treeTool, len(group.Tools))
	for i, g := range group.Groups {
		groups[i] = treeGroup{g.Name, g.Path, g.Description, g.Count}
	}
	for i, tool := range group.Tools {
		tools[i] = newTreeTool(tool)
	}
	return map[string]any{"groups": groups, "tools": tools}, nil
}
