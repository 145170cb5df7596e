package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// open gives SQLite, or PostgreSQL when TestAllOnPostgreSQL runs the test. A dir names the same store each time.
func open(t testing.TB, dir string) *Store {
	if os.Getenv(postgresVariable) != "" {
		return openPostgres(t, dir)
	}
	return openSQLite(t, dir)
}

func openSQLite(t testing.TB, dir string) *Store {
	s := must(Open(t.Context(), dir))
	t.Cleanup(func() { s.Close() })
	return s
}

// SQLite is generated against one version of libc, and may misbehave on any other.
func TestLibcIsTheVersionThatSQLiteNames(t *testing.T) {
	module := func(format, name string) string {
		return strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "-f", format, name).Output())))
	}
	used := "modernc.org/libc " + module("{{.Version}}", "modernc.org/libc")
	if wrapErr := must(os.ReadFile(module("{{.GoMod}}", "modernc.org/sqlite"))); !bytes.Contains(wrapErr, []byte(used+"\n")) {
		t.Errorf("go.mod has %s, but SQLite's go.mod says:\n%s", used, wrapErr)
	}
}

func TestManyOpenANewDatabaseAtOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b#c%41")
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { open(t, dir) })
	}
	group.Wait()
	s := open(t, dir)
	if applied := must(schemaVersion(t.Context(), s.reader, len(must(migrations())))); applied != len(must(migrations())) {
		t.Errorf("%d migrations were applied", applied)
	}
	if s.postgres {
		return
	}
	for pragma, want := range map[string]string{"journal_mode": "wal", "auto_vacuum": "2", "integrity_check": "ok"} {
		var got string
		if err := s.reader.QueryRow("PRAGMA " + pragma).Scan(&got); err != nil || got != want {
			t.Errorf("%s = %q, %v; want %q", pragma, got, err, want)
		}
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if mode := must(os.Stat(filepath.Join(dir, FileName+suffix))).Mode(); runtime.GOOS != "windows" && mode != 0o600 {
			t.Errorf("%s has mode %v", FileName+suffix, mode)
		}
	}
}

func TestNewerDatabaseIsRefusedAndUntouched(t *testing.T) {
	dir := t.TempDir()
	s := openSQLite(t, dir)
	must(s.writer.Exec(`INSERT INTO migrations VALUES (9999); PRAGMA journal_mode = delete`))
	s.Close()
	before := must(os.ReadFile(s.name))
	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Errorf("got %v", err)
	}
	if !bytes.Equal(before, must(os.ReadFile(s.name))) {
		t.Error("the file changed")
	}
}

func TestLazyRetriesUntilClosed(t *testing.T) {
	dir := t.TempDir()
	path, lazy := filepath.Join(dir, FileName), NewLazy(dir)
	if len(must(os.ReadDir(dir))) > 0 {
		t.Error("opened before its first use")
	}
	must(0, os.WriteFile(path, bytes.Repeat([]byte("text"), 200), 0o600))
	if _, err := lazy.Get(t.Context()); err == nil || !strings.Contains(err.Error(), "move the file away") {
		t.Errorf("got %v", err)
	}
	must(0, os.Remove(path))
	if first := must(lazy.Get(t.Context())); first != must(lazy.Get(t.Context())) {
		t.Error("opened twice")
	}
	must(0, lazy.Close())
	if _, err := lazy.Get(t.Context()); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func manyPins(n int, version string) (pins []Pin) {
	for i := range n {
		pins = append(pins, Pin{fmt.Sprint("t\x00", i), fmt.Sprint(version, i), wire.String(strings.Repeat(version, 500))})
	}
	return pins
}

func TestPinsFollowAServerAndLeaveNoCopy(t *testing.T) {
	s := open(t, "")
	for i, step := range []struct {
		owner   PinOwner
		version string
		changed int
	}{
		{PinOwner{"a.yaml", "s", "one"}, "v1", 0},
		{PinOwner{"b.yaml", "s", "one"}, "v2", 1200},    // the same server in another config
		{PinOwner{"a.yaml", "s", "two"}, "v2", 1200},    // upgraded
		{PinOwner{"a.yaml", "s", "three"}, "v1", 0},     // and again
		{PinOwner{"b.yaml", "s", "one"}, "v2", 1200},    // the other config kept its pins
		{PinOwner{"c.yaml", "s", "unrelated"}, "v2", 0}, // only the name is the same
	} {
		if got := len(must(s.CheckPins(t.Context(), step.owner, manyPins(1200, step.version), func(Pin) bool { return true }))); got != step.changed {
			t.Errorf("step %d: %d changed, want %d", i, got, step.changed)
		}
	}
	if left := must(s.CountPins(t.Context(), PinOwner{Identity: "two"})); left != 0 {
		t.Errorf("%d pins left behind", left)
	}
}

func BenchmarkPinThousandTools(b *testing.B) {
	s, pins, i := open(b, b.TempDir()), manyPins(1000, "v1"), 0
	for b.Loop() {
		i++
		must(s.CheckPins(b.Context(), PinOwner{Identity: fmt.Sprint(i)}, pins, func(Pin) bool { return true }))
	}
}
