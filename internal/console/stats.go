package console

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/history/calllog"
	"github.com/maitre-mcp/maitre/internal/history/stats"
	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/store"
)

// statsMenuWait is how long a report waits for servers that are starting. A later one has their tools.
const statsMenuWait = 300 * time.Millisecond

func (c *Console) getStats(r *http.Request, db *store.Store) (any, error) {
	q, err := c.statsQuery(r)
	if err != nil {
		return nil, err
	}
	offered := sync.OnceValue(func() *menu.Menu {
		ctx, cancel := context.WithTimeout(r.Context(), statsMenuWait)
		defer cancel()
		return c.app.Profiles.Menu(ctx, q.Profile)
	})
	summary := sync.OnceValue(func() *menuSummary { return c.menus.of(q.Profile, offered(), c.app.Config()) })
	go summary() // counts tokens while the calls are read
	return stats.Read(r.Context(), db, q, func() (*menu.Menu, func(int) int) {
		return offered(), func(i int) int { return summary().Tools[i].Tokens }
	})
}

func (c *Console) getActivity(r *http.Request, db *store.Store) (any, error) {
	q, err := c.statsQuery(r)
	if err != nil {
		return nil, err
	}
	return stats.ReadActivity(r.Context(), db, q)
}

func (c *Console) statsQuery(r *http.Request) (q stats.Query, err error) {
	given := r.URL.Query()
	q = stats.Query{Config: c.app.Config().ID(), Profile: profileOf(r), Tool: given.Get("tool"), Server: given.Get("server"), Client: given.Get("client")}
	if q.Since, err = calllog.ParseMoment(given.Get("since"), time.Now()); err != nil {
		return q, failf(http.StatusBadRequest, "since: %v", err)
	}
	return q, nil
}
