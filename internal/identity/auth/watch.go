package auth

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/maitre-mcp/maitre/internal/store"
)

// watchEvery is how often a watched credential is looked up. Only the store knows
// that another process has revoked it.
const watchEvery = time.Second

// isRevocable is false of a token, which works until it expires.
func (id *Identity) isRevocable() bool { return id != nil && (id.keyHash != "" || id.signInHash != "") }

// Revoked returns a *Denial if the API key or sign-in that id came from has ended, and else nil.
// An unreachable store revokes nothing.
func (v *Verifier) Revoked(ctx context.Context, id *Identity) error {
	if v == nil || !id.isRevocable() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, keysAge)
	defer cancel()
	if id.signInHash != "" {
		if _, err := v.signIn(ctx, id.signInHash); errors.Is(err, store.ErrNoSuchSignIn) {
			return invalid("the user's sign-in has ended")
		}
	}
	if settings := v.options.Config().Auth; settings != nil && id.keyHash != "" {
		_, err := v.verifyKey(ctx, v.stateOf(settings), id.keyHash)
		if denial, ok := errors.AsType[*Denial](err); ok && denial.Status == http.StatusUnauthorized {
			return denial
		}
	}
	return nil
}

// RevokedNow is Revoked without the seconds for which a key is remembered.
func (v *Verifier) RevokedNow(ctx context.Context, id *Identity) error {
	if v != nil && id != nil && id.keyHash != "" {
		reading, cancel := context.WithTimeout(ctx, keysAge)
		defer cancel()
		v.keys.getSince(reading, time.Now())
	}
	return v.Revoked(ctx, id)
}

// Watch calls end, on a goroutine of its own, once id is Revoked. Call stop when that no longer matters.
func (v *Verifier) Watch(id *Identity, end func(cause error)) (stop func()) {
	return v.WatchLatest(func() *Identity { return id }, end)
}

// WatchLatest is Watch for a client that may move on to another credential.
func (v *Verifier) WatchLatest(latest func() *Identity, end func(cause error)) (stop func()) {
	if v == nil || !latest().isRevocable() {
		return func() {}
	}
	var stopped atomic.Bool
	var poll func()
	poll = func() { // timers, since thousands of idle sessions would each hold a goroutine's stack
		if stopped.Load() {
			return
		}
		if cause := v.Revoked(context.Background(), latest()); cause != nil {
			end(cause)
		} else {
			time.AfterFunc(watchEvery, poll)
		}
	}
	time.AfterFunc(watchEvery, poll)
	return func() { stopped.Store(true) }
}
