package tokens

import (
	"fmt"

	"github.com/maitre-mcp/maitre/internal/menu"
)

// A Cost is what a menu's mode spends, beside what listing every tool would.
type Cost struct {
	All    int // every tool's definition
	Listed int // those that every request carries
	Search int // the results of one search, of average tools; 0 in list mode
}

// Menu adds up the cost of m.
func Menu(m *menu.Menu) (c Cost) {
	for _, tool := range m.Provided {
		c.Listed += Tool(tool.Definition)
	}
	tools := menu.ForModels(m.Tools)
	for _, tool := range tools {
		cost := Tool(tool.Definition)
		if c.All += cost; m.Provided == nil || tool.Pinned {
			c.Listed += cost
		}
	}
	if m.Provided != nil && len(tools) > 0 {
		c.Search = c.All * min(menu.DefaultResults, len(tools)) / len(tools)
	}
	return c
}

// SavesLittle says why searching is not worth its extra turn, or returns "": it should at least halve the cost.
func (c Cost) SavesLittle() string {
	if c.Search == 0 || 2*(c.Listed+c.Search) <= c.All {
		return ""
	}
	return fmt.Sprintf("searching saves little here: the list and one search cost about %d tokens, and listing every tool %d", c.Listed+c.Search, c.All)
}
