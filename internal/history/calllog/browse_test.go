package calllog

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/internal/store"
)

// storeWithCalls logs n calls, each with its id in its arguments.
func storeWithCalls(t testing.TB, n int) *store.Store {
	lazy := store.NewLazy(t.TempDir())
	t.Cleanup(func() { _ = lazy.Close() })
	s, err := lazy.Get(t.Context())
	for done := 0; done < n && err == nil; {
		calls := make([]store.Call, min(n-done, 10_000))
		for i := range calls {
			done++
			calls[i] = store.Call{
				Time: time.Now(), Client: "editor", Server: "s", Tool: fmt.Sprint("t", done%7), Failed: done%50 == 0,
				Arguments: fmt.Sprintf(`{"id":%d}`, done), Result: `{"content":[{"type":"text","text":"Hello"}]}`,
			}
		}
		err = s.AddCalls(t.Context(), calls, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestPagesOfASearchMissNothing(t *testing.T) {
	const total = 4*firstWindow + 10
	s := storeWithCalls(t, total)
	// The tens include calls at both sides of where windows meet.
	for digit := range int64(10) {
		var got, want []int64
		for id := int64(total); id > 0; id-- {
			if id%10 == digit {
				want = append(want, id)
			}
		}
		for f := (store.CallFilter{Text: fmt.Sprint(digit, "}"), Limit: 150, BeforeID: total + 1}); f.BeforeID != 0; {
			page, err := Browse(t.Context(), s, f)
			if err != nil {
				t.Fatal(err)
			}
			for _, call := range page.Calls {
				got = append(got, call.ID)
			}
			f.BeforeID = page.BeforeID
		}
		if !slices.Equal(got, want) {
			t.Errorf("ids that end in %d: got %d calls, want %d", digit, len(got), len(want))
		}
	}
}

func BenchmarkBrowseAMillionCalls(b *testing.B) {
	s := storeWithCalls(b, 1_000_000)
	for name, f := range map[string]store.CallFilter{
		"newest": {}, "old page": {BeforeID: 1000}, "failed": {Tool: "t3", Status: "error"}, "no such client": {Client: "x"},
		"no such text": {Text: "absent"}, "poll": {Text: "absent", AfterID: 1_000_000},
	} {
		f.Limit, f.WithBodies = 100, true
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Browse(b.Context(), s, f); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
