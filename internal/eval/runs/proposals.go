package runs

import (
	"context"
	"fmt"
	"slices"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/tune"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// tuningsOffered is how many of the newest runs of tune still offer their proposals.
const tuningsOffered = 10

// A Proposal is one of tune's, and how it stands to the menu now.
type Proposal struct {
	tune.Proposal
	State string `json:"state"`
	Run   string `json:"run"`
}

// IsOfThisConfig reports whether a run was of this config.
func (h *History) IsOfThisConfig(run Summary) bool {
	return config.SameID(run.Config, h.Profiles.Config().ID())
}

// Proposals returns those of one run.
func (h *History) Proposals(ctx context.Context, report *tune.Report) []Proposal {
	var m *menu.Menu
	if h.Profiles.Check(report.Profile) == nil && h.Profiles.Resolve(report.Profile) == report.Profile {
		m = h.Profiles.Menu(ctx, report.Profile)
	}
	proposals := make([]Proposal, len(report.Proposals))
	for i, p := range report.Proposals {
		proposals[i] = Proposal{p, tune.Stale, report.ID}
		if m != nil {
			proposals[i].State = p.State(m)
		}
	}
	return proposals
}

// OpenProposals returns those that a profile's menu could take, newest first, each wording once.
func (h *History) OpenProposals(ctx context.Context, profile string) ([]Proposal, error) {
	runs, err := h.List(ctx)
	if err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(run Summary) bool {
		return run.Kind != eval.KindTune || run.Profile != h.Profiles.Resolve(profile) || !h.IsOfThisConfig(run)
	})
	open, seen := []Proposal{}, map[[2]string]bool{}
	for _, run := range runs[:min(len(runs), tuningsOffered)] {
		stored, err := h.Report(ctx, run.ID)
		report, ok := stored.(*tune.Report)
		if err != nil || !ok {
			return nil, err
		}
		for _, p := range h.Proposals(ctx, report) {
			if wording := [2]string{p.Tool, p.After.Description}; p.State == tune.Open && !seen[wording] {
				open, seen[wording] = append(open, p), true
			}
		}
	}
	return open, nil
}

// Tuning returns a stored run of tune, if the tools that it rewords still read as they did.
func (h *History) Tuning(ctx context.Context, s *Subject, id string) (*tune.Report, error) {
	stored, err := h.Report(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("run %q: %w", id, err)
	}
	report, ok := stored.(*tune.Report)
	if !ok || len(report.Proposals) == 0 {
		return nil, fmt.Errorf("run %s proposes no change", id)
	}
	if report.Profile != s.profile {
		return nil, fmt.Errorf("run %s is of another menu; give --profile %q", id, report.Profile)
	}
	for _, proposal := range report.Proposals {
		if proposal.State(s.Saved.Source) == tune.Stale {
			return nil, fmt.Errorf("%s has changed since run %s; tune again, or accept the other tools in the console", proposal.Tool, id)
		}
	}
	return report, nil
}
