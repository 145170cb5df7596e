package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/menu/lint"
)

// judge proposes the best menu only if its gain on the unseen cases, less
// the charge for length, is more than that gain's standard error.
func (s *search) judge(ctx context.Context) (err error) {
	r := s.report
	r.TokensBefore, r.TokensAfter, r.Duplicates = s.original.tokens, s.best.tokens, s.duplicates()
	tuned, original := *s.best.menu, *s.original.menu
	tuned.Label, original.Label = "tuned", "original"
	final := eval.Tools{Settings: s.Settings, Cases: s.unseen, Menu: &tuned, Compare: &original}
	if r.Unseen, err = final.Run(ctx, s.session, "unseen cases"); err != nil {
		return err
	}
	for _, note := range r.Unseen.Notes {
		if !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
	gain := r.Unseen.Compare.Difference
	r.Worse = s.losses(r.Unseen)
	switch {
	case len(s.original.result.Misses) == 0:
		r.Note("The model got every seen case right, so there was nothing to mend.")
	case s.best == s.original:
		r.Note("No change did better than the original on the seen cases.")
	case gain.Missing > 0:
		r.Note("Nothing is proposed while some unseen cases have no answer.")
	case gain.Mean-s.penalty(s.best) <= gain.Error+1e-9:
		r.Note("On the unseen cases the best menu makes %s points, with a standard error of %.1f and a charge of %.1f for length. That is no real gain.",
			eval.Points(gain.Mean), 100*gain.Error, 100*s.penalty(s.best))
	default:
		r.Proposals = s.best.changes.proposals(s.Subject, original.Source)
		if !gain.Significant() {
			r.Note("The gain could still be chance. More cases would make it surer.")
		}
		if slices.ContainsFunc(r.Proposals, func(p Proposal) bool { return p.Lever == LeverName }) {
			r.Note("A client knows a renamed tool as a new one, so update any permission or prompt that has the old name.")
		}
	}
	return s.measureLevers(ctx)
}

// losses returns the tools that do worse on the tuned menu, which a gain on common tools would hide.
func (s *search) losses(unseen *eval.ToolsReport) (losses []Loss) {
	after := map[string]float64{}
	for _, score := range unseen.ByTool {
		after[score.Tool] = score.Accuracy
	}
	for _, before := range unseen.Compare.ByTool {
		if accuracy, answered := after[s.best.changes.nameOf(before.Tool)]; answered && accuracy < before.Accuracy {
			losses = append(losses, Loss{before.Tool, before.Cases, before.Accuracy, accuracy})
		}
	}
	slices.SortStableFunc(losses, func(a, b Loss) int { return cmp.Compare(a.After-a.Before, b.After-b.Before) })
	return losses
}

func (s *search) addShare(lever string, gain float64) {
	shares := &s.report.Levers
	if !slices.ContainsFunc(*shares, func(share Share) bool { return share.Lever == lever }) {
		*shares = append(*shares, Share{Lever: lever})
		slices.SortFunc(*shares, func(a, b Share) int { return slices.Index(levers, a.Lever) - slices.Index(levers, b.Lever) })
	}
	(*shares)[slices.IndexFunc(*shares, func(share Share) bool { return share.Lever == lever })].Seen += gain
}

// measureLevers adds the levers one at a time, on the unseen cases.
func (s *search) measureLevers(ctx context.Context) error {
	if !s.ByLever {
		return nil
	}
	before := s.report.Unseen.Compare.Score
	for i, share := range s.report.Levers {
		m, err := s.menuWith(ctx, s.best.changes.where(func(c change) bool { return slices.Index(levers, c.lever) <= slices.Index(levers, share.Lever) }))
		if err != nil {
			return err
		}
		trials, err := s.session.Trials(ctx, s.Settings, "unseen cases, by lever: "+share.Lever, m, s.unseen)
		if err != nil {
			return err
		}
		after := eval.ScoreOf(trials)
		s.report.Levers[i].Unseen, before = new(after.Minus(before)), after
	}
	return nil
}

// duplicates proposes to hide each tool that reads like another, and that no case or logged call has needed.
func (s *search) duplicates() (proposals []Proposal) {
	m := s.original.menu.Source
	isNeeded := map[string]bool{}
	for _, c := range s.Cases {
		for _, name := range c.Tools {
			isNeeded[s.original.menu.NameOf(name)] = isNeeded[s.original.menu.NameOf(name)] || len(c.Tools) == 1
		}
	}
	for _, pair := range lint.Duplicates(m) {
		spare, kept := pair[0], pair[1]
		if isNeeded[spare.Name] || s.Calls[spare.Name] > 0 {
			spare, kept = kept, spare
		}
		if edits := s.Subject.Hide(spare); edits != nil && !isNeeded[spare.Name] && s.Calls[spare.Name] == 0 {
			reason := fmt.Sprintf("It duplicates %s, and no case or logged call needs it.", kept.Name)
			proposals = append(proposals, Proposal{Lever: LeverHide, Tool: spare.Name, By: byRule, Reason: reason, Edits: edits})
		}
	}
	return proposals
}
