package tune

import (
	"maps"
	"slices"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval/wording"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// A Proposal is one change to the menu, which a user can accept or leave.
type Proposal struct {
	Lever string `json:"lever,omitempty"` // empty for a levelling, which rewords
	Tool  string `json:"tool"`            // empty for the order and the instructions
	// Before and After are set for a rewording, with only the parameters that change. Old and New are for all else.
	Before wording.Texts `json:"before"`
	After  wording.Texts `json:"after"`
	Old    []string      `json:"old,omitempty"`
	New    []string      `json:"new,omitempty"`

	By      string   `json:"by"` // "rule", or the writer
	Reason  string   `json:"reason,omitempty"`
	Won     []string `json:"won,omitempty"` // the queries of the seen cases
	Lost    []string `json:"lost,omitempty"`
	Dropped []string `json:"dropped,omitempty"` // the sentences that the rule left out
	Edits   []Edit   `json:"edits"`
}

// An Edit is a config.Edit as a report keeps it.
type Edit struct {
	Path  []string   `json:"path"`
	Value wire.Value `json:"value"`
}

// Edits returns those of all proposals, each once.
func Edits(proposals []Proposal) []config.Edit {
	var edits []config.Edit
	for _, proposal := range proposals {
		for _, edit := range proposal.Edits {
			edits = slices.DeleteFunc(edits, func(earlier config.Edit) bool { return slices.Equal(earlier.Path, edit.Path) })
			edits = append(edits, config.Edit(edit))
		}
	}
	return edits
}

// reword completes a proposal of new texts for a tool. An empty description stays as it is.
func reword(p Proposal, tool *menu.Tool, place []string, texts wording.Texts) Proposal {
	before := wording.Of(tool.Definition)
	p.Before, p.After = wording.Texts{Params: map[string]string{}}, wording.Texts{Params: map[string]string{}}
	if texts.Description != "" {
		p.Before.Description, p.After.Description = before.Description, texts.Description
	}
	if p.After.Description != p.Before.Description {
		p.Edits = append(p.Edits, Edit{append(place, "description"), wire.String(texts.Description)})
	}
	if place[0] != "servers" && place[0] != "profiles" { // what the user declared has no params rules
		return p
	}
	for _, name := range slices.Sorted(maps.Keys(texts.Params)) {
		if text := texts.Params[name]; text != before.Params[name] {
			p.Before.Params[name], p.After.Params[name] = before.Params[name], text
			p.Edits = append(p.Edits, Edit{append(place, "params", name, "description"), wire.String(text)})
		}
	}
	return p
}

// Subject returns what the proposal changes, as in "the order" or "notes-find's name".
func (p Proposal) Subject() string {
	switch {
	case p.Tool == "":
		return "the " + p.Lever
	case p.Lever == "", p.Lever == LeverHide:
		return p.Tool
	}
	return p.Tool + "'s " + p.Lever
}
