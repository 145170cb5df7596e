package tune

import (
	"context"

	"github.com/maitre-mcp/maitre/internal/eval"
)

// judge proposes the best wording only if its gain on the unseen cases, less
// the charge for length, is more than that gain's standard error.
func (s *search) judge(ctx context.Context) (err error) {
	r := s.report
	r.TokensBefore, r.TokensAfter = s.original.tokens, s.best.tokens
	tuned, original := *s.best.menu, *s.original.menu
	tuned.Label, original.Label = "tuned", "original"
	final := eval.Tools{Settings: s.Settings, Cases: s.unseen, Menu: &tuned, Compare: &original}
	if r.Unseen, err = final.Run(ctx, s.session, "unseen cases"); err != nil {
		return err
	}
	r.Notes = append(r.Notes, r.Unseen.Notes...)
	gain := r.Unseen.Compare.Difference
	switch {
	case len(s.original.result.Misses) == 0:
		r.Note("The model got every seen case right, so there was nothing to mend.")
	case s.best == s.original:
		r.Note("No wording did better than the original on the seen cases.")
	case gain.Mean-s.penalty(s.best) <= gain.Error+1e-9:
		r.Note("On the unseen cases the best wording makes %s points, with a standard error of %.1f and a charge of %.1f for length. That is no real gain.",
			eval.Points(gain.Mean), 100*gain.Error, 100*s.penalty(s.best))
	default:
		r.Proposals = propose(s.Subject, original.Source, s.best.wordings)
		for i, p := range r.Proposals {
			r.Proposals[i].By = eval.LevelledBy(nil)
			if s.written[p.After.Description] {
				r.Proposals[i].By = r.Writer
			}
		}
		if !gain.Significant() {
			r.Note("The gain could still be chance. More cases would make it surer.")
		}
	}
	return nil
}
