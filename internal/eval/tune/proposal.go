package tune

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/maitre-mcp/maitre/internal/base/prose"
	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/wording"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// Wordings are new texts, by the offered names of their tools. A Wordings is never changed once shared.
type Wordings map[string]wording.Texts

// A Subject is the menu that is tuned.
type Subject interface {
	// Menu returns what a model would see if the config had these edits.
	Menu(ctx context.Context, edits []config.Edit) (*eval.Menu, error)
	// Place returns the path of the config's rule that has the last word on a tool.
	Place(tool *menu.Tool) []string
}

// A Proposal is a new wording for one tool.
type Proposal struct {
	Tool    string        `json:"tool"`
	Before  wording.Texts `json:"before"`            // of parameters, only those that change
	After   wording.Texts `json:"after"`             // likewise
	By      string        `json:"by"`                // "rule", or the writer
	Dropped []string      `json:"dropped,omitempty"` // the sentences that the rule left out
	Edits   []Edit        `json:"edits"`
}

// An Edit is a config.Edit as a report keeps it.
type Edit struct {
	Path  []string   `json:"path"`
	Value wire.Value `json:"value"`
}

// A Report is the outcome of tune.
type Report struct {
	eval.Header
	Writer       string     `json:"writer"` // "rule", or the model
	TokensBefore int        `json:"menu_tokens_before"`
	TokensAfter  int        `json:"menu_tokens_after"` // with the best wording found, proposed or not
	Proposals    []Proposal `json:"proposals"`         // none if the original is kept

	// The rest is absent from a levelling, which measures nothing.
	SeenCases int     `json:"seen_cases,omitempty"`
	Rounds    []Round `json:"rounds,omitempty"`
	// Unseen is the best wording on the cases that were held back; its compare is the original.
	Unseen *eval.ToolsReport `json:"unseen,omitempty"`
}

// Summary implements eval.Report.
func (r *Report) Summary() string {
	tools := prose.Counted(len(r.Proposals), "tool")
	switch {
	case len(r.Proposals) == 0:
		return "the original is kept"
	case r.Unseen == nil:
		return fmt.Sprintf("%s levelled, from %d tokens to %d", tools, r.TokensBefore, r.TokensAfter)
	}
	return fmt.Sprintf("%s reworded, for %s points on unseen cases", tools, eval.Points(r.Unseen.Compare.Difference.Mean))
}

// Edits returns those of all proposals.
func Edits(proposals []Proposal) []config.Edit {
	var edits []config.Edit
	for _, proposal := range proposals {
		for _, edit := range proposal.Edits {
			edits = append(edits, config.Edit(edit))
		}
	}
	return edits
}

// propose returns, in the menu's order, a proposal for each tool whose texts would change.
func propose(subject Subject, original *menu.Menu, wordings Wordings) []Proposal {
	proposals := []Proposal{}
	for _, tool := range original.Tools {
		after, reworded := wordings[tool.Name]
		if !reworded {
			continue
		}
		before, place := wording.Of(tool.Definition), slices.Clip(subject.Place(tool))
		if place[0] != "servers" && place[0] != "profiles" { // what the user declared has no params rules
			after.Params = nil
		}
		p := Proposal{Tool: tool.Name}
		p.Before = wording.Texts{Description: before.Description, Params: map[string]string{}}
		p.After = wording.Texts{Description: after.Description, Params: map[string]string{}}
		if after.Description != before.Description {
			p.Edits = append(p.Edits, Edit{append(place, "description"), wire.String(after.Description)})
		}
		for _, name := range slices.Sorted(maps.Keys(after.Params)) {
			if text := after.Params[name]; text != before.Params[name] {
				p.Before.Params[name], p.After.Params[name] = before.Params[name], text
				p.Edits = append(p.Edits, Edit{append(place, "params", name, "description"), wire.String(text)})
			}
		}
		if p.Edits != nil {
			proposals = append(proposals, p)
		}
	}
	return proposals
}

// cost is that of all the tools, listed or not: in search mode a search brings them into the context.
func cost(m *eval.Menu) int { return (&eval.Menu{Listed: m.Tools()}).Tokens() }

// States of a proposal.
const (
	Open    = "open"
	Applied = "applied"
	Stale   = "stale" // its tool is gone, or reads otherwise now
)

// State says how a proposal stands to a menu.
func (p Proposal) State(m *menu.Menu) string {
	tool := m.Tool(p.Tool)
	if tool == nil {
		return Stale
	}
	switch now := wording.Of(tool.Definition); {
	case agree(now, p.After):
		return Applied
	case agree(now, p.Before):
		return Open
	}
	return Stale
}

func agree(whole, part wording.Texts) bool {
	for name, text := range part.Params {
		if whole.Params[name] != text {
			return false
		}
	}
	return whole.Description == part.Description
}
