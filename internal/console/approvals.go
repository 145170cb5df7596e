package console

import (
	"errors"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/maitre-mcp/maitre/internal/gateway"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	maxReason     = 300 // characters
	waitingListed = 100
	endedListed   = 50
)

type approval struct {
	ID          string    `json:"id"`
	State       string    `json:"state"`
	Time        time.Time `json:"time"`
	SecondsLeft float64   `json:"seconds_left"`
	Ended       time.Time `json:"ended,omitzero"`

	User     string `json:"user"`
	UserName string `json:"user_name"`
	Client   string `json:"client"`
	Profile  string `json:"profile"`
	Server   string `json:"server"`
	Tool     string `json:"tool"`
	Door     string `json:"door"`

	DecidedBy     string `json:"decided_by"`
	DecidedByName string `json:"decided_by_name"`
	Reason        string `json:"reason"`

	Preview   string     `json:"preview"`
	Arguments wire.Value `json:"arguments,omitempty"`
	Shown     string     `json:"shown,omitempty"`
}

func approvalOf(a store.Approval) approval {
	out := approval{
		ID: a.ID, State: a.State, Time: a.Asked.UTC(), Ended: a.Ended.UTC(),
		User: a.User, UserName: a.UserName, Client: a.Client, Profile: a.Profile, Server: a.Server, Tool: a.Tool, Door: a.Door.String(),
		DecidedBy: a.DecidedBy, DecidedByName: a.DecidedByName, Reason: a.Reason, Preview: a.Preview,
	}
	if a.State == store.Waiting {
		out.SecondsLeft = max(0, time.Until(a.Expires).Round(time.Second).Seconds())
	}
	return out
}

func approvalsOf(stored []store.Approval) []approval {
	out := make([]approval, len(stored))
	for i, a := range stored {
		out[i] = approvalOf(a)
	}
	return out
}

// withApprovals is withStore, having ended the approvals that have lapsed.
func (c *Console) withApprovals(handle func(*http.Request, *store.Store) (any, error)) handler {
	return c.withStore(func(r *http.Request, db *store.Store) (any, error) {
		if err := db.TidyApprovals(r.Context(), time.Now()); err != nil {
			return nil, err
		}
		return handle(r, db)
	})
}

func (c *Console) listApprovals(r *http.Request, db *store.Store) (any, error) {
	ctx, cfg := r.Context(), c.app.Config()
	waiting, err := db.WaitingApprovals(ctx, cfg.ID(), waitingListed)
	count := len(waiting)
	if count == waitingListed {
		count, err = db.CountApprovals(ctx, cfg.ID())
	}
	if err != nil {
		return nil, err
	}
	ended, err := db.EndedApprovals(ctx, cfg.ID(), endedListed)
	return map[string]any{
		"count": count, "waiting": approvalsOf(waiting), "recent": approvalsOf(ended), "timeout_seconds": cfg.Approvals.Timeout.Seconds(),
	}, err
}

func (c *Console) countApprovals(r *http.Request, db *store.Store) (any, error) {
	count, err := db.CountApprovals(r.Context(), c.app.Config().ID())
	return map[string]int{"count": count}, err
}

func (c *Console) getApproval(r *http.Request, db *store.Store) (any, error) {
	a, err := db.Approval(r.Context(), c.app.Config().ID(), r.PathValue("id"), true)
	if err != nil {
		return nil, approvalFailure(err)
	}
	out := approvalOf(a)
	if a.State != store.Waiting {
		return out, nil
	}
	if a.Arguments != "" {
		if out.Arguments, err = wire.Validate([]byte(a.Arguments)); err != nil {
			return nil, err
		}
	}
	out.Shown = gateway.ShowWhole(out.Arguments)
	return out, nil
}

func (c *Console) decideApproval(r *http.Request, db *store.Store) (any, error) {
	body, err := readJSON[struct {
		Approve *bool  `json:"approve"`
		Reason  string `json:"reason"`
	}](r)
	switch {
	case err != nil:
		return nil, err
	case body.Approve == nil:
		return nil, failf(http.StatusBadRequest, `the body needs "approve": true or false`)
	case utf8.RuneCountInString(body.Reason) > maxReason:
		return nil, failf(http.StatusBadRequest, "the reason is too long; keep it to %d characters", maxReason)
	}
	cfg, outcome := c.app.Config(), store.Outcome{State: store.Denied}
	if *body.Approve {
		outcome.State = store.Approved
	}
	if by := signedIn(r); by != nil {
		outcome.DecidedBy, outcome.DecidedByName = by.ID, cfg.Redact(by.Name)
	}
	a, won, err := db.EndApproval(r.Context(), cfg.ID(), r.PathValue("id"), outcome, cfg.Redact(strings.TrimSpace(body.Reason)), time.Now())
	switch {
	case err != nil:
		return nil, approvalFailure(err)
	case !won && a.DecidedByName != "":
		return nil, failf(http.StatusConflict, "this call no longer waits: %s has %s it", a.DecidedByName, a.State)
	case !won:
		return nil, failf(http.StatusConflict, "this call no longer waits: it is %s", a.State)
	}
	return approvalOf(a), nil
}

func approvalFailure(err error) error {
	if errors.Is(err, store.ErrNoSuchApproval) {
		return failf(http.StatusNotFound, "%v; GET /api/approvals lists those of this config", err)
	}
	return err
}
