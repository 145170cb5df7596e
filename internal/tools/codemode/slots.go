package codemode

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// slots bounds the sandboxes of this process. A script that a script calls (a
// workflow) draws on the next row, so callers can never fill the room that it needs.
var slots = sync.OnceValue(func() []chan struct{} {
	var rows []chan struct{}
	for _, room := range []int{16, 8, 4, 4} {
		rows = append(rows, make(chan struct{}, room))
	}
	return rows
})

func takeSlot(ctx context.Context, depth int, patience time.Duration) (release func(), err error) {
	if depth >= len(slots()) {
		return nil, fmt.Errorf("scripts may call one another only %d deep; see whether a workflow calls itself", len(slots()))
	}
	row := slots()[depth]
	select {
	case row <- struct{}{}:
		return func() { <-row }, nil
	case <-time.After(patience):
		return nil, fmt.Errorf("the script did not start: %d others were still running after %v; try again", cap(row), patience)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
