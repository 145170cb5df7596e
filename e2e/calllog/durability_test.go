package calllog_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
)

func (u *user) checkIntegrity() {
	u.Helper()
	db, err := sql.Open("sqlite", filepath.Join(u.data, "maitre.db"))
	u.must(err)
	defer db.Close()
	var verdict string
	if u.must(db.QueryRow("PRAGMA integrity_check").Scan(&verdict)); verdict != "ok" {
		u.Error(verdict)
	}
}

// echo makes a call of the given size, which must work whatever the store does.
func (u *user) echo(s *serve, size int) {
	u.Helper()
	if arguments := rpc.F(`{"a":%q}`, strings.Repeat("x", size)); s.CallTool("echo", arguments).Text() != string(arguments) {
		u.Fatalf("a call failed\n%s", s.stderr.String())
	}
}

func TestThreeServesLoseNoCall(t *testing.T) {
	const each = 400
	u := newUser(t, legacy)
	var group sync.WaitGroup
	for i, s := range []*serve{u.serve(legacy), u.serve(legacy), u.serve(rpc.Modern)} {
		group.Go(func() {
			for n := range each {
				s.CallTool("echo", rpc.F(`{"n":%d}`, i*each+n))
			}
			s.stop()
		})
	}
	group.Wait()
	calls, seen, sessions := u.calls("--status", "ok"), map[rpc.JSON]bool{}, map[rpc.JSON]bool{}
	for _, call := range calls {
		seen[call.Get("arguments")], sessions[call.Get("session")] = true, true
	}
	if len(calls) != 3*each || len(seen) != 3*each || len(sessions) != 3 {
		t.Errorf("%d calls, %d different, in %d sessions", len(calls), len(seen), len(sessions))
	}
	if last := u.calls("--limit", "700"); len(last) != 700 || last[0] != calls[500] {
		t.Errorf("--limit 700 gave %d calls", len(last))
	}
}

func TestTheDatabaseSurvivesAKill(t *testing.T) {
	u := newUser(t, legacy)
	s := u.serve(legacy)
	var group sync.WaitGroup
	group.Go(func() {
		for s.CallTool("echo", "{}").Error == "" {
		}
	})
	var stored int
	u.await("some calls", func() bool { stored = len(u.calls()); return stored > 100 })
	u.must(s.cmd.Process.Kill())
	group.Wait()
	u.checkIntegrity()
	next := u.serve(legacy)
	u.echo(next, 1)
	next.stop()
	if got := len(u.calls()); got <= stored {
		t.Errorf("%d calls, after %d and one more", got, stored)
	}
}

func TestCallsGoOnWithABrokenStore(t *testing.T) {
	u := newUser(t, legacy)
	path := filepath.Join(u.data, "maitre.db")
	u.must(os.WriteFile(path, []byte(strings.Repeat("not a database", 100)), 0o600))
	s := u.serve(legacy)
	u.echo(s, 1)
	u.await("the report", func() bool { return strings.Contains(s.stderr.String(), "not logged (1 so far)") })
	u.must(os.Remove(path))
	u.echo(s, 2)
	u.await("recovery", func() bool {
		return strings.Contains(s.stderr.String(), "working again; calls that were not logged: 1")
	})
	u.expect(u.calls(), []string{`"xx"`})
}

func TestCallsGoOnWithAFullDisk(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the limit on a file's size needs sh")
	}
	u := newUser(t, legacy)
	u.configure("max_body: 2MiB", "")
	s := u.serve(legacy, "sh", "-c", `ulimit -f 1024 && exec "$@"`, "sh")
	u.echo(s, 1<<20)
	u.await("the report", func() bool { return strings.Contains(s.stderr.String(), "not logged (1 so far)") })
	u.echo(s, 2)
	u.await("recovery", func() bool { return strings.Contains(s.stderr.String(), "working again") })
	s.stop()
	u.checkIntegrity()
	u.expect(u.calls(), []string{`"xx"`})
}

func TestSizeAndAgeBoundTheFile(t *testing.T) {
	u := newUser(t, legacy)
	sizeAfter := func(log string, calls int) int64 {
		u.configure(log, "")
		s := u.serve(legacy)
		for range calls {
			u.echo(s, 10_000)
		}
		s.stop()
		file, err := os.Stat(filepath.Join(u.data, "maitre.db"))
		u.must(err)
		return file.Size()
	}
	withOneCall := sizeAfter("max_size: 1MiB", 1)
	if size, left := sizeAfter("max_size: 1MiB", 120), len(u.calls()); size > 1<<20 || left < 10 {
		t.Errorf("bound by size: %d calls in %d bytes", left, size)
	}
	if size := sizeAfter("max_age: 1ms", 1); size > withOneCall {
		t.Errorf("bound by age: %d bytes, but a new file with one call has %d", size, withOneCall)
	}
}
