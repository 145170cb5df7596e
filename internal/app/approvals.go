package app

import (
	"context"
	"slices"
	"time"

	"github.com/maitre-mcp/maitre/internal/identity/auth"
	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	waitingListed = 100
	endedListed   = 50
)

// Approvals are this config's calls that wait for a decision, and the last that did.
type Approvals struct {
	Count          int // of those that wait, listed or not
	Waiting, Ended []store.Approval
}

// canDecide reports whether this maitre serves a console that someone may use.
func (a *App) canDecide() bool {
	settings := a.Config().Auth
	return a.servesConsole.Load() && (settings == nil || settings.Admins != nil)
}

// hasConsole reports whether some maitre of this config, this one included, serves a console.
func (a *App) hasConsole(ctx context.Context) (bool, error) {
	if a.canDecide() {
		return true, nil
	}
	runners, err := a.publishedRunners(ctx)
	return slices.ContainsFunc(runners, func(r Runner) bool { return r.Console && a.SharesConfig(r) }), err
}

// tidyStore returns the store, in which no approval that has lapsed still waits.
func (a *App) tidyStore(ctx context.Context) (*store.Store, error) {
	s, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	return s, s.TidyApprovals(ctx, time.Now())
}

// Approvals lists them, without their arguments.
func (a *App) Approvals(ctx context.Context) (list Approvals, err error) {
	s, err := a.tidyStore(ctx)
	if err != nil {
		return list, err
	}
	key := a.ConfigID()
	if list.Waiting, err = s.WaitingApprovals(ctx, key, waitingListed); err != nil {
		return list, err
	}
	if list.Count = len(list.Waiting); list.Count == waitingListed {
		if list.Count, err = s.CountApprovals(ctx, key); err != nil {
			return list, err
		}
	}
	list.Ended, err = s.EndedApprovals(ctx, key, endedListed)
	return list, err
}

// CountApprovals returns how many calls wait.
func (a *App) CountApprovals(ctx context.Context) (int, error) {
	s, err := a.tidyStore(ctx)
	if err != nil {
		return 0, err
	}
	return s.CountApprovals(ctx, a.ConfigID())
}

// Approval returns one, with its arguments if it waits.
func (a *App) Approval(ctx context.Context, id string) (store.Approval, error) {
	s, err := a.tidyStore(ctx)
	if err != nil {
		return store.Approval{}, err
	}
	return s.Approval(ctx, a.ConfigID(), id, true)
}

// Decide approves or denies a waiting call for by, who is nil without auth. It returns the
// approval as it then stands, and whether this decision is the one that counts.
func (a *App) Decide(ctx context.Context, id string, approve bool, reason string, by *auth.Identity) (store.Approval, bool, error) {
	s, err := a.Store(ctx)
	if err != nil {
		return store.Approval{}, false, err
	}
	cfg, outcome := a.Config(), store.Outcome{State: store.Denied}
	if approve {
		outcome.State = store.Approved
	}
	if by != nil {
		outcome.DecidedBy, outcome.DecidedByName = by.ID, cfg.Redact(by.Name)
	}
	return s.EndApproval(ctx, a.ConfigID(), id, outcome, cfg.Redact(reason), time.Now())
}
