package console

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/menu"
	"github.com/maitre-mcp/maitre/internal/stats"
)

// statsMenuWait is how long a report waits for servers that are starting. A later one has their tools.
const statsMenuWait = 300 * time.Millisecond

func (c *Console) getStats(r *http.Request) (any, error) {
	q, err := c.statsQuery(r)
	if err != nil {
		return nil, err
	}
	db, err := c.app.Store(r.Context())
	if err != nil {
		return nil, err
	}
	return stats.Read(r.Context(), db, q, func() (*menu.Menu, func(int) int) {
		ctx, cancel := context.WithTimeout(r.Context(), statsMenuWait)
		defer cancel()
		m := c.app.Menu(ctx, q.Profile)
		summary := sync.OnceValue(func() *menuSummary { return c.menus.of(q.Profile, m, c.app.Config()) })
		return m, func(i int) int { return summary().Tools[i].Tokens }
	})
}

func (c *Console) getActivity(r *http.Request) (any, error) {
	q, err := c.statsQuery(r)
	if err != nil {
		return nil, err
	}
	db, err := c.app.Store(r.Context())
	if err != nil {
		return nil, err
	}
	return stats.ReadActivity(r.Context(), db, q)
}

func (c *Console) statsQuery(r *http.Request) (q stats.Query, err error) {
	given := r.URL.Query()
	q = stats.Query{Tool: given.Get("tool"), Server: given.Get("server"), Client: given.Get("client")}
	if q.Profile, err = c.profileOf(r); err == nil && given.Get("since") != "" {
		q.Since, err = periodStart(given.Get("since"))
	}
	return q, err
}

func periodStart(since string) (time.Time, error) {
	if age, err := time.ParseDuration(since); err == nil && age >= 0 {
		return time.Now().Add(-age), nil
	}
	if count, isDays := strings.CutSuffix(since, "d"); isDays {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return time.Now().AddDate(0, 0, -int(days)), nil
		}
	}
	if moment, err := time.Parse(time.RFC3339, since); err == nil {
		return moment, nil
	}
	return time.Time{}, failf(http.StatusBadRequest, "since: %q is not a time; give an age such as 90m or 7d, or RFC 3339", since)
}
