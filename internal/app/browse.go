package app

import (
	"context"
	"time"

	"github.com/maitre-mcp/maitre/internal/store"
)

// No index helps a search for text, so it goes back a stretch of ids at a time until its time is up.
const (
	searchStretch = 4096
	searchTime    = 300 * time.Millisecond
)

// A CallPage is some calls, newest first, and the ways on from them.
type CallPage struct {
	Calls    []store.Call
	LastID   int64 // the AfterID that gives what has come since
	BeforeID int64 // the BeforeID that gives older matches; 0 if there are none
}

// BrowseCalls returns up to f.Limit calls, and soon: a search for text may stop with fewer, to be taken up again.
func (a *App) BrowseCalls(ctx context.Context, f store.CallFilter) (page CallPage, err error) {
	s, err := a.Store(ctx)
	if err != nil {
		return page, err
	}
	if page.LastID, err = s.LastCallID(ctx); err != nil {
		return page, err
	}
	if f.BeforeID == 0 || f.BeforeID > page.LastID {
		f.BeforeID = page.LastID + 1
	}
	floor, limit, step := f.AfterID, f.Limit, f.BeforeID
	if f.Text != "" {
		first := f
		first.Text, first.Limit, first.OldestFirst, first.WithBodies = "", 1, true, false
		oldest, err := s.Calls(ctx, first)
		if err != nil || len(oldest) == 0 {
			return page, err
		}
		floor, step = oldest[0].ID-1, searchStretch
	}
	for start := time.Now(); ; f.BeforeID = f.AfterID + 1 {
		if time.Since(start) > searchTime {
			page.BeforeID = f.BeforeID
			return page, nil
		}
		// One too many tells whether there are more.
		f.AfterID, f.Limit = max(floor, f.BeforeID-1-step), limit+1-len(page.Calls)
		calls, err := s.Calls(ctx, f)
		if page.Calls = append(page.Calls, calls...); len(page.Calls) > limit {
			page.Calls, page.BeforeID = page.Calls[:limit], page.Calls[limit-1].ID
		}
		if err != nil || page.BeforeID != 0 || f.AfterID == floor {
			return page, err
		}
	}
}
