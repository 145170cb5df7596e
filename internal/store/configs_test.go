package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func addCallsOf(t *testing.T, s *Store, age time.Duration, each int, configs ...string) {
	var calls []Call
	for range each {
		for _, config := range configs {
			calls = append(calls, Call{Config: config, Time: time.Now().Add(-age), Tool: "t", Result: strings.Repeat("x", 1000)})
		}
	}
	must(0, s.AddCalls(t.Context(), calls, nil))
}

// logged returns how many calls a config reads in the log, and in the rollups.
func logged(t *testing.T, s *Store, config string) (counts [2]int) {
	counts[0] = len(must(s.Calls(t.Context(), CallFilter{Config: config})))
	must(0, s.Rollups(t.Context(), config, time.Unix(0, 0), func(_ int64, _ *Kind, tally *Tally) { counts[1] += int(tally.Calls) }))
	return counts
}

func prune(t *testing.T, s *Store, config string, maxAge time.Duration) {
	for must(s.PruneCalls(t.Context(), config, time.Now().Add(-maxAge))) {
	}
}

func TestAConfigReadsAndPrunesOnlyItsOwnCalls(t *testing.T) {
	s := open(t, t.TempDir())
	for range 2 * rowsPerBucket { // so that rollups are merged
		addCallsOf(t, s, time.Hour, 300, "/a", "/b")
	}
	const each = 2 * rowsPerBucket * 300
	same(t, [][2]int{logged(t, s, "/a"), logged(t, s, ""), logged(t, s, "/c")}, [][2]int{{each, each}, {2 * each, 2 * each}, {}})
	_, err := s.Call(t.Context(), "/b", 1)
	same(t, []any{must(s.Call(t.Context(), "/a", 1)).Config, errors.Is(err, ErrNotFound)}, []any{"/a", true})

	for must(s.TrimCalls(t.Context(), "/a", 1<<20)) {
	}
	if left := logged(t, s, "/a")[0]; left < 400 || left > 900 {
		t.Errorf("1 MiB holds %d calls of 1 KB", left)
	}
	prune(t, s, "/a", time.Minute)
	same(t, [][2]int{logged(t, s, "/a"), logged(t, s, "/b")}, [][2]int{{}, {each, each}})
}

func TestCallsOfNoConfigStayWhileAnyConfigWantsThem(t *testing.T) {
	const days = 24 * time.Hour
	s := open(t, "")
	for _, age := range []time.Duration{10 * days, 50 * days, 100 * days} {
		addCallsOf(t, s, age, 1, "")
	}
	addCallsOf(t, s, 0, 1, "/a", "/b")
	for _, step := range []struct {
		config string
		maxAge time.Duration
		left   int
	}{{"/a", time.Hour, 3}, {"/b", 60 * days, 2}, {"/b", time.Hour, 1}} {
		prune(t, s, step.config, step.maxAge)
		same(t, logged(t, s, "/a"), [2]int{1 + step.left, 1 + step.left})
	}
}

func TestAConfigKeepsItsRowsByAnyLinkAndThroughASwap(t *testing.T) {
	s, ctx, dir := open(t, ""), t.Context(), t.TempDir()
	first, second, link := filepath.Join(dir, "1.yaml"), filepath.Join(dir, "2.yaml"), filepath.Join(dir, "maitre.yaml")
	must(0, errors.Join(os.WriteFile(first, nil, 0o600), os.WriteFile(second, nil, 0o600)))
	if err := os.Symlink(first, link); err != nil {
		t.Skip(err)
	}
	later := time.Now().Add(time.Hour)
	addCallsOf(t, s, 0, 1, link)
	must(0, errors.Join(
		s.AddEdit(ctx, first, Edit{ID: "e"}), // as schema 12 filed it
		s.SaveChat(ctx, link, "", Chat{ID: "c"}),
		s.AddApproval(ctx, Approval{ID: "a", Config: link, Asked: time.Now(), Expires: later}, later),
		s.AddLessons(ctx, Learner{Config: link}, []Lesson{{Tool: "t"}}),
		s.AcceptPins(ctx, map[PinOwner][]Pin{{link, "s", "old"}: {{"t", "1", wire.EmptyObject}}}),
	))
	rows := func(id string) []int {
		return []int{
			logged(t, s, id)[0], len(must(s.Edits(ctx, id))), len(must(s.Chats(ctx, id, ""))), len(must(s.WaitingApprovals(ctx, id, 9))),
			len(must(s.Lessons(ctx, Learner{Config: id}))), len(must(s.CheckPins(ctx, PinOwner{id, "s", id}, []Pin{{"t", "2", wire.EmptyObject}}, func(Pin) bool { return false }))),
		}
	}
	all, none := []int{1, 1, 1, 1, 1, 1}, make([]int, 6)
	same(t, [][]int{rows(first), rows(link), rows(second)}, [][]int{all, all, none})
	_, _, err := s.EndApproval(ctx, second, "a", Outcome{State: Approved}, "", time.Now())
	same(t, err, ErrNoSuchApproval)

	must(0, errors.Join(s.Adopt(ctx, link), os.Remove(first), os.Remove(link), os.Symlink(second, link)))
	same(t, rows(link), all)
	_, won, err := s.EndApproval(ctx, second, "a", Outcome{State: Approved}, "", time.Now())
	same(t, must(won, err), true)
}
