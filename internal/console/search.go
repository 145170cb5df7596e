package console

import (
	"cmp"
	"net/http"
	"strconv"
	"sync"

	"github.com/maitre-mcp/maitre/internal/eval"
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

func (c *Console) searchTools(r *http.Request) (any, error) {
	params := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(params.Get("limit"), strconv.Itoa(menu.DefaultResults)))
	switch {
	case err != nil || limit < 1 || limit > menu.MaxResults:
		return nil, failf(http.StatusBadRequest, "limit takes a number from 1 to %d", menu.MaxResults)
	case params.Get("query") == "":
		return nil, failf(http.StatusBadRequest, "give the words to search for as query")
	}
	query := search.Query{Text: params.Get("query"), Profile: c.app.Profiles.Resolve(profileOf(r)), User: signedIn(r).UserID(), Limit: limit, Regex: params.Get("regex") == "true"}
	found, err := c.app.Search.Search(r.Context(), c.app.Config(), c.menuOf(r), query)
	if err != nil {
		return nil, withStatus(http.StatusBadRequest, err)
	}
	hits := make([]searchHit, len(found))
	for i, h := range found {
		hits[i] = searchHit{newTreeTool(h.Tool), tokens.Tool(h.Tool.Definition), h.Score, h.Words, h.Meaning, h.Learnt, h.Named}
	}
	return map[string]any{"hits": hits}, nil
}

func (c *Console) searchStatus(r *http.Request) (any, error) {
	return c.app.Search.Status(c.app.Config(), c.menuOf(r), search.Learner{Profile: c.app.Profiles.Resolve(profileOf(r)), User: signedIn(r).UserID()}), nil
}

func (c *Console) forgetSearches(r *http.Request) (any, error) {
	return struct{}{}, c.app.Search.Forget(r.Context(), c.app.Profiles.Resolve(profileOf(r)))
}

// modeCosts keeps the last menu's, since counting thousands of tools is slow.
type modeCosts struct {
	mu    sync.Mutex // is held while they are counted
	menu  *menu.Menu
	costs []eval.ModeCost
}

func (c *Console) getModes(r *http.Request) (any, error) {
	m := c.menuOf(r)
	c.modes.mu.Lock()
	defer c.modes.mu.Unlock()
	if c.modes.menu != m {
		c.modes.menu, c.modes.costs = m, eval.ModeCosts(c.app.Config(), c.app.Gateway.Catalogs(), c.app.Profiles.Resolve(profileOf(r)))
	}
	return map[string]any{"mode": m.Mode, "modes": c.modes.costs}, nil
}

func (c *Console) getGroup(r *http.Request) (any, error) {
	type treeGroup struct {
		Name        string `json:"name"`
		Path        string `json:"path"`
		Description string `json:"description"`
		Count       int    `json:"count"`
	}
	path := r.URL.Query().Get("path")
	group := c.menuOf(r).Group(path)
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
