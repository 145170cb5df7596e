package chat

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/llm"
)

const (
	budgetPeriod = time.Hour
	// defaultSampleTokens bounds a reply where neither the request nor the model's config does.
	defaultSampleTokens = 4096
	bytesPerToken       = 4
)

// A Budget counts what one server has spent on sampling in the current hour. The zero one is unspent.
type Budget struct {
	mu               sync.Mutex
	ends             time.Time
	requests, tokens int
}

// A BudgetError refuses a request that a Budget has no room for.
type BudgetError struct{ error }

// reserve sets aside the most that a request can use, so that requests which are open together
// cannot overspend, and shortens its reply to what is left. settle corrects that to the true use.
func (b *Budget) reserve(limits config.Limits, request *llm.Request, modelMax int) (settle func(*llm.Reply), err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now := time.Now(); !now.Before(b.ends) {
		b.ends, b.requests, b.tokens = now.Add(budgetPeriod), 0, 0
	}
	input := estimateInput(request)
	left := limits.SamplingTokens - b.tokens - input
	switch {
	case b.requests >= limits.SamplingRequests:
		return nil, b.spent(limits.SamplingRequests, "requests")
	case left <= 0:
		return nil, b.spent(limits.SamplingTokens, "tokens")
	}
	wanted := cmp.Or(request.MaxTokens, modelMax, defaultSampleTokens)
	request.MaxTokens = min(wanted, cmp.Or(modelMax, wanted), left)
	reserved, period := input+request.MaxTokens, b.ends
	b.requests, b.tokens = b.requests+1, b.tokens+reserved
	return func(reply *llm.Reply) {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.ends.Equal(period) { // some APIs report no usage
			b.tokens += cmp.Or(reply.Usage.Input, input) + cmp.Or(reply.Usage.Output, bytesOf(reply.Message)/bytesPerToken) - reserved
		}
	}, nil
}

func (b *Budget) spent(limit int, unit string) error {
	return BudgetError{fmt.Errorf("the request does not fit this server's sampling budget of %d %s an hour; try again in %v, or raise limits.sampling_%[2]s",
		limit, unit, time.Until(b.ends).Round(time.Second))}
}

func estimateInput(request *llm.Request) int {
	size := len(request.System)
	for _, tool := range request.Tools {
		size += len(tool)
	}
	for _, message := range request.Messages {
		size += bytesOf(message)
	}
	return size / bytesPerToken
}

func bytesOf(message llm.Message) int {
	size := len(message.Text())
	for _, call := range message.Calls {
		size += len(call.Arguments)
	}
	return size
}
