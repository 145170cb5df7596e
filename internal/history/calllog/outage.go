package calllog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/maitre-mcp/maitre/internal/store"
)

const (
	retryEvery  = 500 * time.Millisecond
	hangsAfter  = time.Second      // a write that takes longer holds up no call
	closingWait = 10 * time.Second // for a remote store to take what is queued
)

// storeWithRetry stores w.calls, trying again for as long as the store is unreachable.
func (w *writer) storeWithRetry(versions []store.ToolVersion) error {
	err := w.add(versions)
	if !errors.Is(err, store.ErrAway) {
		return err
	}
	w.setFailing(true)
	w.logger.Warn(fmt.Sprintf("call log: calls go on, and are kept in memory for now: %v", err))
	for errors.Is(err, store.ErrAway) {
		select {
		case <-w.ctx.Done():
			return err
		case <-time.After(retryEvery):
			err = w.addAgain(versions)
		}
	}
	if err == nil {
		w.logger.Info("call log: the database is back")
	}
	return err
}

func (w *writer) add(versions []store.ToolVersion) error {
	defer w.watchForHang()()
	return w.store.Keep(w.ctx, &store.Batch{Calls: w.calls, Versions: versions})
}

func (w *writer) addAgain(versions []store.ToolVersion) error {
	defer w.watchForHang()()
	db, err := w.store.Get(w.ctx)
	if err != nil {
		return err
	}
	return db.AddCallsAgain(w.ctx, w.calls, versions)
}

// watchForHang frees the calls that wait for room if a remote store is slow to answer.
func (w *writer) watchForHang() (stop func() bool) {
	return time.AfterFunc(hangsAfter, func() {
		if w.store.Remote() {
			w.setFailing(true)
		}
	}).Stop
}

// startCloseDeadline sets w.ctx, which for a remote store ends closingWait after Close. A local store bounds its own waits.
func (w *writer) startCloseDeadline() (release func()) {
	w.ctx, release = context.WithCancel(context.Background())
	if w.store.Remote() {
		go func() {
			<-w.closing
			select {
			case <-time.After(closingWait):
				release()
			case <-w.ctx.Done():
			}
		}()
	}
	return release
}
