//go:build unix

package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
)

func TestEachServerHasItsOwnEnvironment(t *testing.T) {
	r := newRig(t)
	r.env = append(r.env, "TOKEN_A=secret-of-a", "TOKEN_B=secret-of-b", "UNRELATED=secret-of-user", "LANG=C.UTF-8", "NO_PROXY=127.0.0.1")
	a := r.add("a", legacyStdio, `env: {TOKEN: "${TOKEN_A}", PORT: 80}`)
	b := r.add("b", legacyStdio, `env: {TOKEN: "${TOKEN_B}"}`)
	all := r.add("all", legacyStdio, "inherit_env: true")
	r.add("unset", legacyStdio, `env: {TOKEN: "${NEVER_SET}"}`)
	equal(t, "tools", toolNames(t, r.connect(legacyStdio)), "a-echo b-echo all-echo")

	env := a.Sessions()[0].Env
	for _, entry := range []string{"TOKEN=secret-of-a", "PORT=80", "LANG=C.UTF-8", "NO_PROXY=127.0.0.1", "HOME=" + r.getenv("HOME")} {
		equal(t, "a has "+entry, slices.Contains(env, entry), true)
	}
	equal(t, "secrets that a has", strings.Count(strings.Join(env, " "), "secret-of"), 1)
	equal(t, "secrets that b has", strings.Count(strings.Join(b.Sessions()[0].Env, " "), "secret-of"), 1)
	equal(t, "inherit_env passes all", slices.Contains(all.Sessions()[0].Env, "UNRELATED=secret-of-user"), true)
	eventually(t, "the unset variable is named", func() bool { return strings.Contains(r.process.Stderr(), "NEVER_SET") })
}

func TestFault12_2_CommandOutsideAThinPath(t *testing.T) {
	r := newRig(t)
	line := fixture.New(legacy).Command(t)
	folder := filepath.Join(r.getenv("HOME"), ".local", "bin")
	check(t, os.MkdirAll(folder, 0o700))
	check(t, os.Symlink(line[0], filepath.Join(folder, "users-own-launcher")))
	r.env = append(r.env, "PATH=/usr/bin:/bin")
	r.server("s", commandKeys(append([]string{"users-own-launcher"}, line[1:]...)...))
	r.server("missing", "command: no-such-launcher")
	echoes(t, r.connect(legacyStdio), "s-echo")
	eventually(t, "the missing command is named", func() bool { return strings.Contains(r.process.Stderr(), "no-such-launcher") })
}

func TestFault12_3_AlmostEmptyEnvironment(t *testing.T) {
	r := newRig(t)
	// The data folder stays, or the fallback would write in the real user's home.
	r.env = []string{"GORACE=" + r.getenv("GORACE"), "MAITRE_DATA_DIR=" + r.getenv("MAITRE_DATA_DIR")}
	s := fixture.New(legacy)
	r.server("s", commandKeys(append([]string{"env"}, s.Command(t)...)...))
	echoes(t, r.connect(legacyStdio), "s-echo")
	if env := s.Sessions()[0].Env; !slices.ContainsFunc(env, func(e string) bool { return strings.HasPrefix(e, "PATH=/") }) {
		t.Errorf("the server has no PATH: %q", env)
	}
}

func TestSecretsStayOutOfCrashMessages(t *testing.T) {
	r := newRig(t)
	const secret = "sk-4f9a8b7c6d5e"
	r.env = append(r.env, "API_KEY="+secret)
	r.add("s", legacyStdio, `env: {API_KEY: "${API_KEY}"}`).Tool("crash", func(q *fixture.Request) {
		q.Session.Stderr(fmt.Sprintf("key %s was rejected", secret))
		q.Session.Exit(1)
	})
	c := r.connect(legacyStdio)
	toolError(t, c.CallTool("s-crash", "{}"), "was rejected")
	equal(t, "the secret got out", c.Mentions(secret) || strings.Contains(r.process.Stderr(), secret), false)
}
