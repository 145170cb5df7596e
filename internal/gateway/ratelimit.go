package gateway

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// An allowance is one bucket of a rate limit. It is equal across reloads that leave its limit alone.
type allowance struct {
	limit              string
	calls              int
	per                time.Duration
	user, server, tool string
}

// allowances says when each will be full again. One that is full needs no entry.
type allowances struct {
	mu      sync.Mutex
	fullAt  map[allowance]time.Time
	sweepAt int
}

// spend takes a call from each of them. If any is empty it takes none, and returns the one with the longest wait.
func (a *allowances) spend(now time.Time, from ...allowance) (empty allowance, wait time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	afterOne := func(one allowance) time.Duration {
		return max(0, a.fullAt[one].Sub(now)) + one.per/time.Duration(one.calls)
	}
	for _, one := range from {
		if short := afterOne(one) - one.per; short > wait {
			empty, wait = one, short
		}
	}
	if wait > 0 {
		return empty, wait
	}
	if a.fullAt == nil {
		a.fullAt = map[allowance]time.Time{}
	}
	if len(a.fullAt) > a.sweepAt {
		maps.DeleteFunc(a.fullAt, func(_ allowance, full time.Time) bool { return full.Before(now) })
		a.sweepAt = 2*len(a.fullAt) + 1024
	}
	for _, one := range from {
		a.fullAt[one] = now.Add(afterOne(one))
	}
	return allowance{}, 0
}

// limitRate refuses a call that any of rate_limits has no room for.
func (g *Gateway) limitRate(next Handler) Handler {
	return func(ctx context.Context, c *Call) (wire.Value, error) {
		var from []allowance
		for _, limit := range c.request.snapshot.cfg.RateLimits {
			if c.countsFor(limit) {
				from = append(from, c.allowanceIn(limit))
			}
		}
		if from == nil {
			return next(ctx, c)
		}
		if empty, wait := g.allowances.spend(time.Now(), from...); wait > 0 {
			return nil, refusal{fmt.Errorf("%s was not called: the rate limit %q allows %d in %v; try again in %v",
				c.Tool.Name, empty.limit, empty.calls, empty.per, wait.Truncate(time.Second)+time.Second)}
		}
		c.once = true
		return next(ctx, c)
	}
}

func (c *Call) countsFor(limit *config.RateLimit) bool {
	names := func(glob string) bool {
		return menu.MatchGlob(glob, c.Tool.Name) || menu.MatchGlob(glob, c.Tool.Original)
	}
	return (limit.Servers == nil || slices.Contains(limit.Servers, c.Tool.Server)) &&
		(limit.Tools == nil || slices.ContainsFunc(limit.Tools, names)) && c.request.user.Matches(limit.Users)
}

// allowanceIn goes by the server's own name, so that a profile's prefix or a variant gives no second allowance.
func (c *Call) allowanceIn(limit *config.RateLimit) allowance {
	one := allowance{limit: limit.Name, calls: limit.Calls, per: limit.Per}
	if limit.By == config.ByUser || limit.By == config.ByUserAndTool {
		one.user = c.request.user.UserID()
	}
	if limit.By == config.ByTool || limit.By == config.ByUserAndTool {
		one.server, one.tool = c.Tool.Server, cmp.Or(c.Tool.Original, c.Tool.Name)
	}
	return one
}
