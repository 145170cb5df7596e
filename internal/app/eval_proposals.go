package app

import (
	"context"
	"slices"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/eval"
	"github.com/maitre-mcp/maitre/internal/eval/tune"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// ListedRuns is how many of the newest runs the console looks at.
const ListedRuns = 500

// tuningsOffered is how many of the newest runs of tune still offer their proposals.
const tuningsOffered = 10

// A Proposal is one of tune's, and how it stands to the menu now.
type Proposal struct {
	tune.Proposal
	State string `json:"state"`
	Run   string `json:"run"`
}

// IsOwn reports whether a run was of this config.
func (a *App) IsOwn(run RunSummary) bool { return config.SameID(run.Config, a.ConfigID()) }

// Proposals returns those of one run.
func (a *App) Proposals(ctx context.Context, report *tune.Report) []Proposal {
	var m *menu.Menu
	if a.CheckProfile(report.Profile) == nil && a.Served(report.Profile) == report.Profile {
		m = a.Menu(ctx, report.Profile)
	}
	proposals := make([]Proposal, len(report.Proposals))
	for i, p := range report.Proposals {
		if proposals[i] = (Proposal{p, tune.Stale, report.ID}); m != nil {
			proposals[i].State = p.State(m)
		}
	}
	return proposals
}

// OpenProposals returns those that a profile's menu could take, newest first, each wording once.
func (a *App) OpenProposals(ctx context.Context, profile string) ([]Proposal, error) {
	runs, err := a.EvalRuns(ctx, ListedRuns)
	if err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(run RunSummary) bool {
		return run.Kind != eval.KindTune || run.Profile != a.Served(profile) || !a.IsOwn(run)
	})
	open, seen := []Proposal{}, map[[2]string]bool{}
	for _, run := range runs[:min(len(runs), tuningsOffered)] {
		stored, err := a.StoredRun(ctx, run.ID)
		report, ok := stored.(*tune.Report)
		if err != nil || !ok {
			return nil, err
		}
		for _, p := range a.Proposals(ctx, report) {
			if wording := [2]string{p.Tool, p.After.Description}; p.State == tune.Open && !seen[wording] {
				open, seen[wording] = append(open, p), true
			}
		}
	}
	return open, nil
}
