package codemode

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// slots has a semaphore for each depth of nesting, and so bounds this process's sandboxes. A script
// that a script calls (a workflow) uses the next one, so its callers cannot starve it.
var slots = sync.OnceValue(func() []chan struct{} {
	var semaphores []chan struct{}
	for _, capacity := range []int{16, 8, 4, 4} {
		semaphores = append(semaphores, make(chan struct{}, capacity))
	}
	return semaphores
})

func takeSlot(ctx context.Context, depth int, timeout time.Duration) (release func(), err error) {
	if depth >= len(slots()) {
		return nil, fmt.Errorf("scripts may call one another only %d deep; see whether a workflow calls itself", len(slots()))
	}
	semaphore := slots()[depth]
	select {
	case semaphore <- struct{}{}:
		return func() { <-semaphore }, nil
	case <-time.After(timeout):
		return nil, fmt.Errorf("the script did not start: %d others were still running after %v; try again", cap(semaphore), timeout)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
