package team_test

import (
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

func (t *team) fails(status int, want string, args ...string) {
	t.Helper()
	cmd := t.command(args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || !strings.Contains(string(out), want) || strings.Contains(string(out), "horse") {
		t.Errorf("maitre %v ended with %v, want %d and %q, and no password:\n%s", args, cmd.ProcessState, status, want, out)
	}
}

func TestMovingToPostgreSQL(test *testing.T) {
	t, data := newTeam(test, map[string]*fixture.Server{"s": newServer(modern)}), test.TempDir()
	copyStore := []string{"store", "copy", "--data-dir", data}
	t.fails(2, "there is no maitre.db", copyStore...)

	t.env = []string{"DATABASE_URL="}
	t.run("call", "s-echo", `{"text":"é\u0000"}`, "--data-dir", data)
	before := t.run("log", "--json", "--data-dir", data)
	t.fails(2, "names no database", copyStore...)

	t.env = []string{"DATABASE_URL=" + t.db.URL}
	if out := t.run(copyStore...); !strings.Contains(out, " 1  calls\n") {
		t.Errorf("got %s", out)
	}
	t.expect("the log", t.run("log", "--json"), before)
	t.fails(1, "already holds data", copyStore...)
	t.run("call", "s-echo")
	if calls := t.logged(); len(calls) != 2 {
		t.Errorf("got %v", calls)
	}
}

func TestABadStoreShowsNoPassword(test *testing.T) {
	t := &team{T: test, config: testenv.WriteFile(test, "maitre.yaml", "store: ${DATABASE_URL}\n")}
	t.fails(2, "DATABASE_URL is not set", "log")
	for url, want := range map[string]string{
		"mysql://u:horse@127.0.0.1/db":      "not a PostgreSQL URL",
		"host=127.0.0.1 password=horse":     "not a PostgreSQL URL",
		"postgres://u:horse/x@127.0.0.1/db": "%2F",
		"postgres://u:1/horse@127.0.0.1/db": "%2F",
		"postgres://u:1?horse@127.0.0.1/db": "%3F",
		"postgres://u:1#horse@127.0.0.1/db": "%23",
		"postgres://u:horse%z@127.0.0.1/db": "%25",
	} {
		t.env = []string{"DATABASE_URL=" + url}
		t.fails(2, want, "log")
		t.fails(2, want, "tools")
	}
}
