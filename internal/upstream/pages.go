package upstream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
	"github.com/maitre-mcp/maitre/internal/menu"
)

// Bounds on one list. Its last page is bounded by max_message_size.
const (
	maxPages     = 10_000
	maxEntries   = 250_000
	maxListBytes = 64 << 20
)

var errEndless = errors.New("the list does not end; see that the server's last page has no nextCursor")

// A reading is all the pages of one list, or those before err.
type reading struct {
	entries   []wire.Value
	freshness menu.Freshness
	err       error
}

func (c *conn) read(ctx context.Context, list wire.List) *reading {
	r := new(reading)
	if !c.offers(list) {
		return r
	}
	kind := wire.Lists[list]
	seen := map[string]bool{}
	first := true
	r.err = EachPage(func(params wire.Object) (wire.Value, error) {
		page, err := c.ask(ctx, c.hello.revision, kind.Method, params)
		if err != nil {
			return nil, err
		}
		fields := page.Object()
		entries, before := fields.Get(kind.Field).Compact().Items(), len(r.entries)
		for _, entry := range entries {
			if !seen[string(entry)] {
				seen[string(entry)] = true
				r.entries = append(r.entries, entry)
			}
		}
		if len(r.entries) > maxEntries {
			return nil, fmt.Errorf("after %d entries %w", maxEntries, errEndless)
		}
		r.addHints(fields, first)
		first = false
		if len(entries) > 0 && len(r.entries) == before {
			return nil, nil // the same page again, under a new cursor
		}
		return page, nil
	})
	if errors.Is(r.err, errEndless) {
		r.entries = nil // a menu of them would take many times their size
	}
	if failure := rpcError(r.err); failure != nil && failure.Code == wire.CodeMethodNotFound && first {
		r.err = nil // declared, but not there
	} else if r.err != nil {
		r.freshness, r.err = menu.Freshness{}, fmt.Errorf("%s: %w", kind.Method, r.err)
	}
	return r
}

// addHints keeps the strictest of the pages' cache hints (MCP 2026-07-28, server/utilities/caching).
func (r *reading) addHints(page wire.Object, first bool) {
	const year = 365 * 24 * 3600 * 1000
	ttl, _ := page.Get("ttlMs").Int()
	expires := time.Now().Add(time.Duration(min(max(ttl, 0), year)) * time.Millisecond)
	if first || expires.Before(r.freshness.Expires) {
		r.freshness.Expires = expires
	}
	r.freshness.Public = (first || r.freshness.Public) && page.Get("cacheScope").Is("public")
}

// EachPage calls fetch with the params for each page of a list, until there
// is no cursor or one comes again. An empty string is a cursor (MCP 2026-07-28, server/utilities/pagination).
func EachPage(fetch func(params wire.Object) (wire.Value, error)) error {
	var params wire.Object
	size := 0
	for cursors := map[string]bool{}; len(cursors) < maxPages; {
		page, err := fetch(params)
		if err != nil {
			return err
		}
		cursor := page.Get("nextCursor")
		if !cursor.IsSet() || cursors[string(cursor)] {
			return nil
		}
		size += len(page)
		if size > maxListBytes {
			return fmt.Errorf("after %d MiB %w", maxListBytes>>20, errEndless)
		}
		cursors[string(cursor)] = true
		params = wire.Object{}.Set("cursor", cursor)
	}
	return fmt.Errorf("after %d pages %w", maxPages, errEndless)
}
