package store

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// holdLock takes the write lock as another program would.
func holdLock(t *testing.T, dir string) (release func()) {
	db := must(sql.Open("sqlite", filepath.Join(dir, FileName)))
	conn := must(db.Conn(context.Background()))
	must(conn.ExecContext(t.Context(), `BEGIN EXCLUSIVE`))
	return func() { conn.Close(); db.Close() }
}

func TestALockOfAMinuteLosesNoRow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, ctx := t.TempDir(), t.Context()
		must(Open(ctx, dir)).Close()
		release, began := holdLock(t, dir), time.Now()
		db := NewLazy(dir)
		s := must(db.Get(ctx))
		who, owner := Learner{Config: "c"}, PinOwner{"c", "s", "i"}
		must(0, db.Keep(ctx, &Batch{Calls: []Call{{Time: logStart, Tool: odd}}}))
		must(0, s.AddLessons(ctx, who, []Lesson{{Tool: "t"}}))
		for _, title := range []string{"first", "last"} {
			time.Sleep(time.Millisecond)
			must(0, s.SaveChat(ctx, "c", "", Chat{ID: "id", Title: title}))
		}
		changed := func(s *Store, digest string) int {
			return len(must(s.CheckPins(ctx, owner, []Pin{{"t", digest, wire.EmptyObject}}, func(Pin) bool { return false })))
		}
		same(t, []int{changed(s, "1"), changed(s, "2"), len(must(s.Lessons(ctx, who))), len(must(s.Keys(ctx)))}, []int{0, 1, 1, 0})
		if waited := time.Since(began); waited > 2*briefWait {
			t.Errorf("the lock cost %s", waited)
		}
		must(0, db.Close())

		time.Sleep(time.Minute)
		release()
		s = must(Open(ctx, dir))
		defer s.Close()
		same(t, []any{must(s.Call(ctx, "", 1)).Tool, must(s.Chats(ctx, "c", ""))[0].Title}, []any{odd, "last"})
		same(t, []int{changed(s, "2"), len(must(s.Lessons(ctx, who))), len(s.spool.names())}, []int{1, 1, 0})
	})
}

func TestEachSpooledBatchIsStoredOnce(t *testing.T) {
	const batches = 20
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, FileName), nil, 0o600))
	release, db := holdLock(t, dir), NewLazy(dir) // it cannot even make its tables
	for range batches {
		must(0, db.Keep(t.Context(), &Batch{Calls: []Call{{Time: logStart}}}))
	}
	must(0, db.Close())
	release()
	must(0, os.WriteFile(filepath.Join(dir, spoolFolder, "0"+callsBatch), []byte("damaged"), 0o600))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { must(Open(t.Context(), dir)).Close() })
	}
	group.Wait()
	same(t, len(must(openSQLite(t, dir).Calls(t.Context(), CallFilter{}))), batches)
}

func TestAWriteWaitsForTheLock(t *testing.T) {
	dir := t.TempDir()
	s := openSQLite(t, dir)
	release := holdLock(t, dir)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if s.AddKey(ctx, Key{Name: "ci"}) == nil {
		t.Error("it got past the lock")
	}
	time.AfterFunc(3*briefWait, release)
	must(0, s.AddKey(t.Context(), Key{Name: "ci"}))
}

func TestAnApprovalOutlastsALock(t *testing.T) {
	dir, ctx, now := t.TempDir(), t.Context(), time.Now()
	s := openSQLite(t, dir)
	release := holdLock(t, dir)
	must(0, s.AddApproval(ctx, Approval{ID: "a", Config: "c", Asked: now, Expires: now.Add(time.Hour)}, now.Add(time.Second)))
	must(0, s.HoldApproval(ctx, "a", now.Add(2*time.Minute)))
	same(t, must(s.Approval(ctx, "c", "a", false)).State, Waiting)
	release()
	_, won, err := openSQLite(t, dir).EndApproval(ctx, "c", "a", Outcome{State: Approved}, "", now.Add(time.Minute))
	same(t, must(won, err), true)
}
