// Package approval holds a call until someone decides on it in a console.
//
// The call and the console may be in different processes, so all that passes
// between them goes through the store, which lets one outcome count.
package approval

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	// maxArguments bounds what is stored of a call. Nobody is asked to approve a part of one.
	maxArguments = 1 << 20
	// storeWait bounds each use of the store, which may be unreachable.
	storeWait = 10 * time.Second
	// retries are more than the store has connections.
	retries = 6
)

var (
	errOff       = errors.New("approvals in the console are off; use a client that has elicitation, or set approvals.timeout")
	errNoConsole = errors.New("no console is running to approve it; start `maitre console` with the same config and data folder (under auth, with auth.admins set), and call again")
	errTooLarge  = errors.New("its arguments are over 1 MiB, too much to approve in the console; send less, or use a client that has elicitation")
	// The cause may hold addresses, which are not a client's business.
	errStore = errors.New("approvals go through maitre's store, which is failing; maitre's stderr has the cause. Call again once it is back")
)

// Options set up a Queue.
type Options struct {
	Store  *store.Lazy
	Logger *slog.Logger
	// Key names the config. A console decides only on the calls of its own.
	Key func() string
	// HasConsole reports whether a console of this config is running, in any process.
	HasConsole func(context.Context) (bool, error)
}

// A Queue holds this process's calls while they wait for approval, and bounds their number.
// It starts no goroutine: each call polls the store for its own decision.
type Queue struct {
	options Options

	mu      sync.Mutex
	waiting map[string]int // by user
	total   int
}

// New touches no store.
func New(options Options) *Queue { return &Queue{options: options, waiting: map[string]int{}} }

// A Request is a call that needs a decision.
type Request struct {
	Call     store.Approval // who calls what; the desk fills in the rest
	Settings config.Approvals
	// Gone returns an error once the client has gone in a way that does not cancel the context.
	Gone func() error
	// Remind is called when the wait begins, and every few seconds after.
	Remind func(left time.Duration)
}

// Await returns the approval once it has ended, with an error unless it was approved.
// If nobody could be asked, it has no State.
func (q *Queue) Await(ctx context.Context, r Request) (store.Approval, error) {
	switch {
	case r.Settings.Timeout == 0:
		return store.Approval{}, errOff
	case len(r.Call.Arguments) > maxArguments:
		return store.Approval{}, errTooLarge
	}
	defer q.count(r.Call.User, -1)
	if most := r.Settings.MaxWaiting; q.count(r.Call.User, 1) > most {
		return store.Approval{}, fmt.Errorf("%d calls wait for approval in the console already; have them decided, or raise approvals.max_waiting", most)
	}
	w := &wait{desk: q, Request: r}
	if err := w.begin(ctx); err != nil {
		return store.Approval{}, err
	}
	q.options.Logger.Warn(fmt.Sprintf("%s waits up to %s for a decision on the console's Approvals page", r.Call.Tool, r.Settings.Timeout))
	return w.run(ctx)
}

// count changes the number of a user's waiting calls, and returns it.
func (q *Queue) count(user string, change int) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.total += change
	q.waiting[user] += change
	if q.waiting[user] == 0 {
		delete(q.waiting, user)
	}
	return q.waiting[user]
}

// pollInterval is the time between a call's reads of the store. It grows with the number of waiting calls, to bound the load.
func (q *Queue) pollInterval() time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	return min(pollEvery*time.Duration(1+q.total/16), renewEvery)
}

// begin stores the call, where consoles see it. It retries briefly: a console that has just printed its
// URL has yet to list itself, and after a restart of the database each idle connection fails once.
func (w *wait) begin(ctx context.Context) error {
	w.Call.ID, w.Call.Config = rand.Text(), w.desk.options.Key()
	limited, cancel := context.WithTimeout(ctx, storeWait)
	defer cancel()
	err := w.add(limited)
	for range retries {
		if limited.Err() != nil || !errors.Is(err, errNoConsole) && !errors.Is(err, store.ErrAway) {
			break
		}
		time.Sleep(pollEvery)
		err = w.add(limited)
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, errNoConsole) {
		return w.storeFailed(err)
	}
	return err
}

func (w *wait) add(ctx context.Context) error {
	found, err := w.desk.options.HasConsole(ctx)
	if err != nil {
		return err
	} else if !found {
		return errNoConsole
	}
	if w.db, err = w.desk.options.Store.Get(ctx); err != nil {
		return err
	}
	// A cancellation during the commit would leave a row that nobody withdraws.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeWait)
	defer cancel()
	w.renewed = wallClock()
	w.Call.Asked, w.Call.Expires = w.renewed, w.renewed.Add(w.Settings.Timeout)
	return w.db.AddApproval(ctx, w.Call, w.renewed.Add(leaseTime))
}
