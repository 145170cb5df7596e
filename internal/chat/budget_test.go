package chat

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/internal/config"
	"github.com/maitre-mcp/maitre/internal/llm"
)

func TestABudgetHoldsForOpenRequestsAndRenewsEachHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var budget Budget
		ask := func(want int) func(*llm.Reply) {
			t.Helper()
			request := llm.Request{System: strings.Repeat("x", 100*bytesPerToken), MaxTokens: 500}
			settle, err := budget.reserve(config.Limits{SamplingRequests: 100, SamplingTokens: 1000}, &request, 0)
			if _, refused := errors.AsType[BudgetError](err); refused != (want == 0) || !refused && request.MaxTokens != want {
				t.Fatalf("it may write %d tokens (%v), want %d", request.MaxTokens, err, want)
			}
			return settle
		}
		first, second := ask(500), ask(300)
		ask(0)
		first(&llm.Reply{Usage: llm.Usage{Input: 150, Output: 50}})
		ask(300)
		time.Sleep(time.Hour)
		ask(500)
		second(&llm.Reply{}) // it frees nothing of the new hour
		ask(300)
	})
}
