package store

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func addApproval(t *testing.T, s *Store, id string, asked time.Time, held time.Duration) Approval {
	a := Approval{
		ID: id, Config: "c", Outcome: Outcome{State: Waiting}, Asked: asked, Expires: asked.Add(time.Minute),
		User: odd, UserName: "n", Client: "cl", Profile: "p", Server: "s", Tool: "t", Door: ByRunCode, Preview: "{", Arguments: "{}",
	}
	must(0, s.AddApproval(t.Context(), a, asked.Add(held)))
	return a
}

func TestOneOutcomeOfAnApprovalCounts(t *testing.T) {
	s, ctx := open(t, ""), t.Context()
	a := addApproval(t, s, "id", logStart, time.Hour)
	same(t, must(s.Approval(ctx, "c", "id", true)), a)
	a.Arguments = ""
	same(t, must(s.WaitingApprovals(ctx, "c", 5)), []Approval{a})
	same(t, []int{must(s.CountApprovals(ctx, "c")), must(s.CountApprovals(ctx, "other"))}, []int{1, 0})
	_, _, err := s.EndApproval(ctx, "other", "id", Outcome{State: Approved}, "", logStart)
	same(t, err, ErrNoSuchApproval)

	var group sync.WaitGroup
	var wins atomic.Int64
	seen := make([]Approval, 8)
	for i := range seen {
		group.Go(func() {
			mine := Outcome{[]string{Approved, Denied}[i%2], fmt.Sprint(i), odd}
			got, won, err := s.EndApproval(ctx, "c", "id", mine, odd, logStart.Add(time.Second))
			same(t, []any{err, won}, []any{nil, got.Outcome == mine})
			if seen[i] = got; won {
				wins.Add(1)
			}
		})
	}
	group.Wait()
	same(t, wins.Load(), int64(1))
	for _, got := range seen {
		same(t, got, must(s.Approval(ctx, "c", "id", true))) // which has lost its arguments
	}
	same(t, must(s.EndedApprovals(ctx, "c", 5)), seen[:1])
}

func TestApprovalsLapseAndArePruned(t *testing.T) {
	s, ctx := open(t, ""), t.Context()
	for _, id := range []string{"dead", "held"} {
		addApproval(t, s, id, logStart, time.Second)
	}
	must(0, s.HoldApproval(ctx, "held", logStart.Add(time.Hour)))
	for _, step := range []struct {
		id, want string
		after    time.Duration
	}{{"dead", Abandoned, time.Second}, {"held", Expired, time.Minute}} {
		got, won, err := s.EndApproval(ctx, "c", step.id, Outcome{State: Approved}, "", logStart.Add(step.after))
		same(t, []any{got.State, got.Ended, won, err}, []any{step.want, logStart.Add(step.after), false, nil})
		same(t, must(s.Approval(ctx, "c", step.id, true)).Arguments, "")
	}
	must(0, s.TidyApprovals(ctx, logStart.Add(approvalsAge+2*time.Second)))
	same(t, len(must(s.EndedApprovals(ctx, "c", 5))), 1)

	_, err := s.writer.ExecContext(ctx, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1200)
		INSERT INTO approvals SELECT id || i, config, state, 0, 0, 0, ended_at + i, '', '', '', '', '', '', 0, '', '', '', '', '' FROM approvals, n`)
	must(0, err)
	addApproval(t, s, "new", logStart.Add(time.Hour), time.Hour)
	same(t, []int{len(must(s.EndedApprovals(ctx, "c", 5000))), must(s.CountApprovals(ctx, "c"))}, []int{approvalsKept, 1})
}

func TestACallKeepsItsApproval(t *testing.T) {
	s, ctx, outcome := open(t, ""), t.Context(), Outcome{Denied, odd, "Ann"}
	must(0, s.AddCalls(ctx, []Call{{Time: logStart, Approval: outcome}, {Time: logStart}}, nil))
	calls := must(s.Calls(ctx, CallFilter{}))
	same(t, []Outcome{calls[0].Approval, calls[1].Approval, must(s.Call(ctx, "", 1)).Approval}, []Outcome{{}, outcome, outcome})
}
