package eval

import (
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/menu/tokens"
	"github.com/maitre-mcp/maitre/internal/tools/sdkgen"
)

// A ModeCost is what a menu would cost in one mode.
type ModeCost struct {
	Mode   string `json:"mode"`
	Tools  int    `json:"tools"`  // how many are listed
	Listed int    `json:"listed"` // their tokens, which every request carries
	Search int    `json:"search"` // the tokens that one search adds
	Advice string `json:"advice"` // why the mode is not worth it, or empty
}

// ModeCosts prices a profile's menu in each mode. It counts every tool, so it is slow for thousands.
func ModeCosts(cfg *config.Config, catalogs []*menu.Catalog, profile string) []ModeCost {
	costs := []ModeCost{{Mode: config.ModeList}}
	for _, mode := range []string{config.ModeSearch, config.ModeCode} {
		m := menu.Build(catalogs, cfg, menu.View{Profile: profile, Mode: mode})
		cost, tools := tokens.Menu(m), menu.ForModels(m.Tools)
		priced := ModeCost{Mode: mode, Tools: len(m.Listed), Listed: cost.Listed, Search: cost.Search}
		if mode == config.ModeCode {
			priced.Search += signatureTokens(tools)
		} else {
			priced.Advice = cost.SavesLittle()
			costs[0].Tools, costs[0].Listed = len(tools), cost.All
		}
		costs = append(costs, priced)
	}
	return costs
}

// signatureTokens is what code mode adds to a search that finds average tools.
func signatureTokens(tools []*menu.Tool) (total int) {
	for _, tool := range tools {
		total += tokens.Count(sdkgen.Signature(tool))
	}
	return total * min(menu.DefaultResults, len(tools)) / max(len(tools), 1)
}
