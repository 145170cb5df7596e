package tune

import (
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval/wording"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// States of a proposal.
const (
	Open    = "open"
	Applied = "applied"
	Stale   = "stale" // what it changes is gone, or reads otherwise now
)

// Standing returns one of the report's proposals as it would be accepted alone into the menu m of today, and its state.
func (r *Report) Standing(p Proposal, subject Subject, m *menu.Menu) (Proposal, string) {
	tool := m.ToolOnceNamed(p.Tool)
	var isBefore, isAfter bool
	switch {
	case p.Lever == LeverOrder:
		order := r.currentNames(m, p.New)
		p.Edits = []Edit{Edit(config.OrderEdit(m.Profile, order))}
		isBefore, isAfter = slices.Equal(r.currentNames(m, p.Old), m.Order), slices.Equal(order, m.Order)
	case p.Lever == LeverInstructions:
		isAfter = subject.Instructions() == strings.Join(p.New, "\n")
		isBefore = subject.Instructions() == strings.Join(p.Old, "\n") && (len(p.Edits) == 1 || !r.hasStaleName(subject, m))
	case tool == nil:
		isAfter = p.Lever == LeverHide
	case p.Lever == LeverHide:
		p.Edits = subject.Hide(tool)
		isBefore = p.Edits != nil
	case p.Lever == LeverName: // the config may have come to depend on the old name
		isBefore, isAfter = tool.Name == p.Tool && subject.CanRename(tool, p.New[0]), tool.Name == p.New[0]
	case p.Lever == LeverExamples:
		isBefore, isAfter = slices.Equal(tool.Examples, p.Old), slices.Equal(tool.Examples, p.New)
	default:
		now := wording.Of(tool.Definition)
		isBefore, isAfter = p.agrees(now, p.Before), p.agrees(now, p.After)
	}
	if tool != nil {
		p.Tool = tool.Name
	}
	switch {
	case isAfter:
		return p, Applied
	case isBefore:
		return p, Open
	}
	return p, Stale
}

func (r *Report) hasStaleName(subject Subject, m *menu.Menu) bool {
	return slices.ContainsFunc(r.Proposals, func(p Proposal) bool {
		if p.Lever != LeverName {
			return false
		}
		_, state := r.Standing(p, subject, m)
		return state == Stale
	})
}

// currentNames gives each tool the name that it has in m, whether or not its rename was accepted.
func (r *Report) currentNames(m *menu.Menu, names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		if at := slices.IndexFunc(r.Proposals, func(p Proposal) bool { return p.Lever == LeverName && p.New[0] == name }); at >= 0 {
			name = r.Proposals[at].Tool
		}
		if tool := m.ToolOnceNamed(name); tool != nil {
			names[i] = tool.Name
		}
	}
	return names
}

func (p Proposal) agrees(whole, part wording.Texts) bool {
	for name, text := range part.Params {
		if whole.Params[name] != text {
			return false
		}
	}
	return p.Lever == LeverParams || whole.Description == part.Description
}
