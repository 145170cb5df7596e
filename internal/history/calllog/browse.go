package calllog

import (
	"context"
	"time"

	"github.com/maitre-mcp/maitre/internal/store"
)

// A query may read every call in its range, so a page goes back a window of ids at a
// time until it is full or its time is up. A window that was quick doubles the next.
const (
	firstWindow   = 512
	longestWindow = 32768
	quickWindow   = 10 * time.Millisecond
	searchTime    = 300 * time.Millisecond
)

// A Page is some calls, newest first, and the cursors for newer and older ones.
type Page struct {
	Calls    []store.Call
	LastID   int64 // the AfterID that gives what has come since
	BeforeID int64 // the BeforeID that gives older matches; 0 if there are none
}

// Browse returns up to f.Limit calls, and soon: a long search may stop with fewer, to be taken up again.
func Browse(ctx context.Context, s *store.Store, f store.CallFilter) (page Page, err error) {
	if page.LastID, err = s.LastCallID(ctx); err != nil {
		return page, err
	}
	if f.BeforeID == 0 || f.BeforeID > page.LastID {
		f.BeforeID = page.LastID + 1
	}
	floor, limit, window := f.AfterID, f.Limit, int64(firstWindow)
	for start := time.Now(); ; f.BeforeID = f.AfterID + 1 {
		if time.Since(start) > searchTime {
			page.BeforeID = f.BeforeID
			return page, nil
		}
		// One too many tells whether there are more.
		f.AfterID, f.Limit = max(floor, f.BeforeID-1-window), limit+1-len(page.Calls)
		asked := time.Now()
		calls, err := s.Calls(ctx, f)
		if time.Since(asked) < quickWindow {
			window = min(2*window, longestWindow)
		}
		page.Calls = append(page.Calls, calls...)
		if len(page.Calls) > limit {
			page.Calls, page.BeforeID = page.Calls[:limit], page.Calls[limit-1].ID
		}
		if err != nil || page.BeforeID != 0 || f.AfterID == floor {
			return page, err
		}
	}
}
