package upstream

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = time.Minute
	// eagerBackoff is the most that a waiting call lets the backoff be.
	eagerBackoff = time.Second
	// healthyAfter is how long a server must last for its backoff to start afresh.
	healthyAfter = 10 * time.Second
)

// Start starts the server unless it has been started.
func (in *Instance) Start() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.state != Idle || in.ctx.Err() != nil {
		return
	}
	in.firstTry = time.Now()
	in.enter(Starting)
	in.running.Go(in.supervise)
}

// startEarly spawns the process before the client that it is for has spoken.
func (in *Instance) startEarly() {
	if in.server().Command == "" || in.server().Unusable != nil {
		return
	}
	if c, err := in.dial(in.ctx, false); err == nil { // a failure shows again at the real start
		in.mu.Lock()
		defer in.mu.Unlock()
		in.early = c
	}
}

func (in *Instance) takeEarlyProcess() *conn {
	in.mu.Lock()
	defer in.mu.Unlock()
	c := in.early
	in.early = nil
	return c
}

func (in *Instance) supervise() {
	if in.after != nil {
		select {
		case <-in.after:
		case <-in.ctx.Done():
		}
	}
	if in.isInert() {
		in.serveWithoutConnection()
		return
	}
	for backoff := firstBackoff; in.ctx.Err() == nil; {
		began, turn := time.Now(), in.newTurn()
		cause := in.run(turn)
		if time.Since(began) > healthyAfter && in.Catalog() != nil {
			backoff = firstBackoff
		}
		switch {
		case in.ctx.Err() != nil:
		case isInterrupted(turn):
			backoff = firstBackoff
			in.transition(Starting, nil)
		case cause == nil && in.listOnly:
			in.transition(Idle, nil)
			return
		case cause == nil:
			in.transition(Starting, nil)
			pause(in.ctx, firstBackoff-time.Since(began))
		default:
			in.fell(cause)
			in.waitToRetry(turn, backoff)
			backoff = min(2*backoff, maxBackoff)
			in.transition(Starting, nil)
		}
	}
	in.transition(Down, in.explain(errStopped, false))
}

// run makes one connection and serves it until it ends. It returns nil if the
// connection was retired, not broken.
func (in *Instance) run(turn context.Context) error {
	c, err := in.open(turn)
	if err != nil {
		if needed := neededLogin(err) != nil; needed && in.offerLogin() || !needed && in.withdrawCached() {
			in.changed(in)
		}
		return err
	}
	defer c.failOnInterrupt(turn)()
	if c.isMisinformed() {
		c.close()
		return nil
	}
	if c.roots != nil {
		in.running.Go(c.openRootsGate)
	}
	in.mu.Lock()
	in.live.Store(c)
	in.failure, in.firstTry = nil, time.Time{}
	in.attempts++
	in.enter(Ready)
	in.mu.Unlock()
	in.save()

	for !in.listOnly {
		in.readStale(c)
		select {
		case <-in.wake:
			continue
		case <-c.retired:
		case <-in.ctx.Done():
		}
		break
	}
	if cause := context.Cause(c.ctx); cause != nil {
		in.live.Store(nil)
		c.close()
		return cause
	}
	if c.pid != 0 && !c.busy() {
		in.live.Store(nil)
		c.close() // before its successor starts: they may want the same port or lock
	} else {
		in.running.Go(func() { c.closeWhenIdle(in.ctx) })
	}
	return nil
}

// open connects, and does all that must come before the first call.
func (in *Instance) open(turn context.Context) (*conn, error) {
	limit := in.server().StartTimeout
	ctx, cancel := context.WithTimeoutCause(turn, limit,
		fmt.Errorf("no answer within %v; raise the server's start_timeout if it needs longer", limit))
	defer cancel()
	c, err := in.connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("start: %w", err)
	}
	in.resume(ctx, c) // first, so that no change falls between the list and the feed
	if err := in.readAll(ctx, c); err != nil {
		c.close()
		return nil, fmt.Errorf("start: %w", err)
	}
	return c, nil
}

func (in *Instance) transition(state State, failure *Failure) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if failure != nil {
		if in.state == Starting {
			in.attempts++
		}
		in.failure, in.firstTry = failure, time.Time{}
	} else if in.state == Down {
		in.restarts++
	}
	in.enter(state)
}

// fell records a failure, and logs it unless it only repeats the last.
func (in *Instance) fell(cause error) {
	failure := in.explain(cause, true)
	in.mu.Lock()
	repeated := in.failure != nil && in.failure.Reason == failure.Reason
	in.mu.Unlock()
	in.transition(Down, failure)
	if repeated || in.quiet || failure.Login != nil && in.user != nil { // that is for the user to hear
		return
	}
	text := failure.Reason
	if words := in.lastWords(); len(words) > 0 {
		text += "; its last output: " + strings.Join(words, " | ")
	}
	in.warn(text)
}

func (in *Instance) waitToRetry(turn context.Context, backoff time.Duration) {
	if in.quiet {
		backoff = maxBackoff // a command reports the failure, and tries again only for a call
	}
	if failure := in.LastFailure(); failure != nil && failure.Login != nil {
		in.waitForLogin(turn, failure.Login)
		return
	}
	if !pause(turn, min(backoff, eagerBackoff)) || backoff <= eagerBackoff {
		return
	}
	select {
	case <-time.After(backoff - eagerBackoff):
	case <-in.wake:
	case <-turn.Done():
	}
}

var errSavedList = errors.New("it is a saved list (catalog:), so its tools cannot be called; give it a command or a url")

func (in *Instance) serveWithoutConnection() {
	err := in.server().Unusable
	if err == nil {
		err = in.loadCatalogFile()
	}
	if err != nil {
		in.fell(err)
	} else {
		in.transition(Ready, in.explain(errSavedList, false))
	}
}

// Await starts the server if need be, and waits until it can take a call or an attempt to start it has failed.
func (in *Instance) Await(ctx context.Context) error {
	_, err := in.acquireAsLoggedIn(ctx)
	return err
}

func (in *Instance) acquire(ctx context.Context) (*conn, error) {
	c, err := in.awaitConnection(ctx)
	if err != nil {
		return nil, err
	}
	return c, c.awaitRoots(ctx)
}

func (in *Instance) awaitConnection(ctx context.Context) (*conn, error) {
	if c := in.live.Load(); c != nil && !c.isRetired() {
		return c, nil
	}
	in.Start()
	in.mu.Lock()
	defer in.mu.Unlock()
	hopeless := in.isInert()
	for before := in.attempts; ; {
		switch c := in.live.Load(); {
		case c != nil && !c.isRetired():
			return c, nil
		case in.ctx.Err() != nil:
			return nil, &Failure{Server: in.Name(), Reason: errStopped.Error()}
		case in.failure != nil && (hopeless || in.attempts > before):
			return nil, in.failure
		case in.state == Down:
			in.nudge()
		}
		if !in.waitForMove(ctx) {
			return nil, context.Cause(ctx)
		}
	}
}

func (c *conn) isRetired() bool { return isClosed(c.retired) }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// waitForMove releases in.mu until the state changes, and reports whether ctx lasted.
func (in *Instance) waitForMove(ctx context.Context) bool {
	moved := in.moved
	in.mu.Unlock()
	defer in.mu.Lock()
	select {
	case <-moved:
	case <-in.ctx.Done():
		return ctx.Err() == nil && pause(ctx, time.Millisecond)
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// AwaitFirstStart waits until the first start has succeeded or failed, but
// not past patience from when that start began. Zero patience has no end.
func (in *Instance) AwaitFirstStart(ctx context.Context, patience time.Duration) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.firstTry.IsZero() {
		return
	}
	began := in.firstTry
	if patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, began.Add(patience))
		defer cancel()
	}
	for !in.firstTry.IsZero() && in.ctx.Err() == nil && in.waitForMove(ctx) {
		continue
	}
	if !in.firstTry.IsZero() && patience > 0 && time.Since(began) >= patience && !in.named {
		in.named = true
		in.warn("it is not ready after list_wait, so its tools will join the list when it is")
	}
}
