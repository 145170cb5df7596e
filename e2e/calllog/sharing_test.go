package calllog_test

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// output runs a command with the user's config, and returns all that it prints and its status.
func (u *user) output(args ...string) (string, int) {
	cmd := u.command(append(args, "--config", u.config)...)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func (u *user) sees(status int, text string, args ...string) {
	u.Helper()
	if out, got := u.output(args...); got != status || !strings.Contains(out, text) {
		u.Errorf("%s: want %d and %q, got %d:\n%s", args, status, text, got, out)
	}
}

func TestConfigsThatShareAFolderKeepApart(t *testing.T) {
	ann := newUser(t, legacy)
	bob := *ann
	bob.config = testenv.WriteFile(t, "maitre.yaml", "")
	ann.sees(0, "of ann", "call", "echo", `{"a":"of ann"}`)
	bob.configure("max_age: 1ms, max_size: 1MiB", "")
	bob.sees(0, "--all", "log")
	bob.sees(0, "of bob", "call", "echo", `{"a":"of bob"}`)
	bob.configure("", "")
	bob.sees(0, "kept", "call", "echo", `{"a":"kept"}`)

	ann.expect(ann.calls("--config", ann.config), []string{"of ann"})
	ann.expect(ann.calls("--config", bob.config, "--search", "of ann"))
	ann.expect(ann.calls("--config", bob.config, "--search", "of ann", "--all"), []string{"of ann"})
	ann.sees(0, "1 call", "stats")
}

func TestALockedDatabaseHoldsUpNoStartCallOrExit(t *testing.T) {
	u := newUser(t, legacy)
	u.sees(0, "maitre_", "keys", "create", "ci")
	settings, err := os.ReadFile(u.config)
	u.must(err)
	u.must(os.WriteFile(u.config, bytes.Replace(settings, []byte("pins: off"), []byte("pins: block"), 1), 0o600))
	db, err := sql.Open("sqlite", "file:"+filepath.Join(u.data, "maitre.db")+"?_txlock=exclusive")
	u.must(err)
	defer db.Close()
	lock, err := db.Begin()
	u.must(err)

	// The lock outlasts this maitre, so nothing here can have waited for it.
	const each = 40
	ended := u.serve(legacy)
	for range each {
		u.echo(ended, 500_000) // more than the log's queue holds
	}
	ended.stop()
	running := u.serve(legacy)
	u.echo(running, 1)
	u.expect(u.calls())

	u.must(lock.Rollback())
	u.await("the rows", func() (done bool) {
		u.must(db.QueryRow(`SELECT COUNT(*) = $1 AND EXISTS (SELECT 1 FROM pins) FROM calls`, each+1).Scan(&done))
		return done
	})
	if running.stop(); strings.Contains(ended.stderr.String()+running.stderr.String(), "not logged") {
		t.Error(ended.stderr.String(), running.stderr.String())
	}
}

func TestDoctorFindsADamagedDatabase(t *testing.T) {
	for name, damage := range map[string]func(u *user, path string, whole []byte){
		"not a database": func(u *user, path string, _ []byte) {
			u.must(os.WriteFile(path, bytes.Repeat([]byte("text"), 1000), 0o600))
		},
		"its last page": func(u *user, path string, whole []byte) {
			copy(whole[len(whole)-4096:], bytes.Repeat([]byte{0xff}, 4096))
			u.must(os.WriteFile(path, whole, 0o600))
		},
		"a table gone": func(u *user, path string, _ []byte) {
			db, err := sql.Open("sqlite", path)
			u.must(err)
			defer db.Close()
			_, err = db.Exec(`DROP TABLE calls`)
			u.must(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, legacy)
			u.sees(0, "{}", "call", "echo", "{}")
			u.sees(0, "Nothing is broken", "doctor")
			path := filepath.Join(u.data, "maitre.db")
			whole, err := os.ReadFile(path)
			u.must(err)
			damage(u, path, whole)
			u.sees(1, "fix: move the file away", "doctor")
		})
	}
}

func TestADamagedToolCacheIsMadeAgain(t *testing.T) {
	u := newUser(t, legacy)
	u.configure("", "lazy: true") // so that nothing but the cache would be asked
	list := func() string {
		s := u.serve(legacy)
		defer s.stop()
		return string(s.Request("tools/list", "{}").Result)
	}
	tools := list()
	files, err := filepath.Glob(filepath.Join(u.data, "catalogs", "*.json"))
	if u.must(err); len(files) != 1 || !strings.Contains(tools, `"echo"`) {
		t.Fatal(files, tools)
	}
	whole, err := os.ReadFile(files[0])
	u.must(err)
	asked := len(u.server.Received("tools/list"))
	if list() != tools || len(u.server.Received("tools/list")) != asked {
		t.Error("a whole cache was not used")
	}
	for _, damaged := range []string{"", string(whole[:len(whole)/2]), "[]", `{"tools":[1]}`, strings.Replace(string(whole), `"echo"`, `"ecko"`, 1)} {
		u.must(os.WriteFile(files[0], []byte(damaged), 0o600))
		got := list()
		if now, err := os.ReadFile(files[0]); got != tools || err != nil || !bytes.Equal(now, whole) {
			t.Errorf("after %.40q the list is %.80s, and the cache %.80s, %v", damaged, got, now, err)
		}
	}
}
