package approval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	pollEvery  = 200 * time.Millisecond
	renewEvery = 5 * time.Second
	leaseTime  = 25 * time.Second // how long a dead process's call stays listed
)

// A wait is the state of one waiting call. It belongs to the call's goroutine.
type wait struct {
	Request
	desk *Queue
	db   *store.Store

	renewed, reminded time.Time
}

// wallClock is the clock by which rows lapse. It also runs while the machine sleeps.
func wallClock() time.Time { return time.Now().Round(0) }

func (w *wait) run(ctx context.Context) (store.Approval, error) {
	for {
		if time.Since(w.reminded) >= renewEvery {
			w.reminded = time.Now()
			w.Remind(max(0, time.Until(w.Call.Expires)))
		}
		select {
		case <-time.After(min(w.desk.pollInterval(), time.Until(w.Call.Expires))):
		case <-ctx.Done():
		}
		a, err := w.poll(ctx)
		// After the poll, so that no call runs for a client that was known to have gone.
		if cause := errors.Join(context.Cause(ctx), w.Gone()); cause != nil {
			return w.withdraw(ctx), fmt.Errorf("its request for approval was withdrawn: %w", cause)
		}
		switch now := wallClock(); {
		case err == nil && a.State != store.Waiting:
			return a, w.explain(a)
		case err != nil && (now.Sub(w.renewed) >= leaseTime || !now.Before(w.Call.Expires)): // a shorter outage is waited out
			return endedAs(store.Abandoned), w.storeFailed(err)
		}
	}
}

func endedAs(state string) store.Approval {
	return store.Approval{Outcome: store.Outcome{State: state}}
}

// poll returns the approval as it stands, having ended it if its time is up.
func (w *wait) poll(ctx context.Context) (store.Approval, error) {
	ctx, cancel := context.WithTimeout(ctx, storeWait)
	defer cancel()
	now := wallClock()
	if !now.Before(w.Call.Expires) {
		return w.end(ctx, store.Expired) // a decision that came just in time stands
	}
	a, err := w.db.Approval(ctx, w.Call.Config, w.Call.ID, false)
	if err == nil && a.State == store.Waiting && now.Sub(w.renewed).Abs() >= renewEvery {
		if err = w.db.HoldApproval(ctx, w.Call.ID, now.Add(leaseTime)); err == nil {
			w.renewed = now
		}
	}
	return a, err
}

func (w *wait) end(ctx context.Context, state string) (store.Approval, error) {
	a, _, err := w.db.EndApproval(ctx, w.Call.Config, w.Call.ID, store.Outcome{State: state}, "", wallClock())
	return a, err
}

func (w *wait) withdraw(ctx context.Context) store.Approval {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeWait)
	defer cancel()
	a, err := w.end(ctx, store.Withdrawn)
	if err != nil {
		return endedAs(store.Withdrawn) // the row lapses
	}
	return a
}

func (w *wait) explain(a store.Approval) error {
	switch {
	case a.State == store.Approved:
		return nil
	case a.State == store.Denied && a.Reason != "":
		return fmt.Errorf("it was denied in the console, with the reason: %s", a.Reason)
	case a.State == store.Denied:
		return errors.New("it was denied in the console; ask the user before you try again")
	case a.State == store.Expired:
		return fmt.Errorf("nobody approved it in the console within %s; have someone open the Approvals page and call again, or raise approvals.timeout",
			w.Settings.Timeout)
	}
	return errors.New("its request for approval lapsed while maitre or its store was away; call again")
}

func (w *wait) storeFailed(cause error) error {
	w.desk.options.Logger.Error(fmt.Sprintf("%s cannot wait for approval: %v", w.Call.Tool, cause))
	return errStore
}
