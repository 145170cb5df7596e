package app

import (
	"context"
	"time"

	"github.com/maitre-mcp/maitre/internal/store"
)

// A query may read every call in its range, so a page goes back a stretch of ids at a
// time until it is full or its time is up. A stretch that was quick doubles the next.
const (
	firstStretch   = 512
	longestStretch = 32768
	quickStretch   = 10 * time.Millisecond
	searchTime     = 300 * time.Millisecond
)

// A CallPage is some calls, newest first, and the ways on from them.
type CallPage struct {
	Calls    []store.Call
	LastID   int64 // the AfterID that gives what has come since
	BeforeID int64 // the BeforeID that gives older matches; 0 if there are none
}

// BrowseCalls returns up to f.Limit calls, and soon: a long search may stop with fewer, to be taken up again.
func (a *App) BrowseCalls(ctx context.Context, f store.CallFilter) (page CallPage, err error) {
	s, err := a.Store(ctx)
	if err != nil {
		return page, err
	}
	f.Config = a.ConfigID()
	if page.LastID, err = s.LastCallID(ctx); err != nil {
		return page, err
	}
	if f.BeforeID == 0 || f.BeforeID > page.LastID {
		f.BeforeID = page.LastID + 1
	}
	floor, limit, stretch := f.AfterID, f.Limit, int64(firstStretch)
	for start := time.Now(); ; f.BeforeID = f.AfterID + 1 {
		if time.Since(start) > searchTime {
			page.BeforeID = f.BeforeID
			return page, nil
		}
		// One too many tells whether there are more.
		f.AfterID, f.Limit = max(floor, f.BeforeID-1-stretch), limit+1-len(page.Calls)
		asked := time.Now()
		calls, err := s.Calls(ctx, f)
		if time.Since(asked) < quickStretch {
			stretch = min(2*stretch, longestStretch)
		}
		if page.Calls = append(page.Calls, calls...); len(page.Calls) > limit {
			page.Calls, page.BeforeID = page.Calls[:limit], page.Calls[limit-1].ID
		}
		if err != nil || page.BeforeID != 0 || f.AfterID == floor {
			return page, err
		}
	}
}
