// Package calllog_test makes calls through the maitre binary and reads them back with `maitre log`.
package calllog_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

const legacy = "2025-11-25"

// A user has a data folder, and a config with one server, "s".
type user struct {
	testing.TB
	env          []string
	config, data string
	server       *fixture.Server
	url          string
}

func newUser(t testing.TB, revision string) *user {
	u := &user{TB: t, env: testenv.Env(t), config: testenv.WriteFile(t, "maitre.yaml", ""), data: t.TempDir(), server: fixture.New(revision)}
	u.url = u.server.URL(t)
	u.configure("", "")
	return u
}

func (u *user) must(err error) {
	if u.Helper(); err != nil {
		u.Fatal(err)
	}
}

func (u *user) configure(log, server string) {
	u.must(os.WriteFile(u.config, fmt.Appendf(nil, "pins: off\nlog: {%s}\nservers:\n  s: {url: %q, prefix: \"\", %s}\n", log, u.url, server), 0o600))
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Maitre(u), append(args, "--data-dir", u.data)...)
	cmd.Env = u.env
	return cmd
}

// A serve is `maitre serve` on stdio, with its client.
type serve struct {
	*rawclient.Client
	cmd    *exec.Cmd
	stdin  io.Closer
	stderr testenv.Buffer
}

// serve starts one, under the given wrapper command if there is one.
func (u *user) serve(revision string, wrapper ...string) *serve {
	args := append(wrapper, u.command("serve", "--config", u.config).Args...)
	s := &serve{cmd: exec.Command(args[0], args[1:]...)}
	s.cmd.Env, s.cmd.Stderr = u.env, &s.stderr
	stdin, err := s.cmd.StdinPipe()
	u.must(err)
	stdout, err := s.cmd.StdoutPipe()
	u.must(err)
	u.must(s.cmd.Start())
	u.Cleanup(s.stop)
	s.stdin, s.Client = stdin, rawclient.Stdio(stdin, stdout, rawclient.Options{
		Revision: revision, Unrecorded: true, Capabilities: `{"elicitation":{"form":{}}}`,
		Answer: func(string, rpc.JSON) rpc.JSON { return `{"action":"accept","content":{}}` },
	})
	s.Open()
	return s
}

func (s *serve) stop() {
	s.stdin.Close()
	_ = s.cmd.Wait() // it may have been killed, or stopped before
}

// log runs `maitre log`, which is given no config.
func (u *user) log(args ...string) string {
	u.Helper()
	out, err := u.command(append([]string{"log"}, args...)...).CombinedOutput()
	if err != nil {
		u.Fatalf("log %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (u *user) calls(args ...string) (calls []rpc.JSON) {
	u.Helper()
	for line := range strings.Lines(u.log(append([]string{"--json", "--limit", "0"}, args...)...)) {
		calls = append(calls, rpc.JSON(strings.TrimSpace(line)))
	}
	return calls
}

// expect checks that there is one call for each list of texts, and that it holds them, or lacks those that start with "!".
func (u *user) expect(calls []rpc.JSON, want ...[]string) {
	u.Helper()
	if len(calls) != len(want) {
		u.Fatalf("%d calls, want %d:\n%s", len(calls), len(want), calls)
	}
	for i, texts := range want {
		for _, text := range texts {
			if bare, lacks := strings.CutPrefix(text, "!"); calls[i].Contains(bare) == lacks {
				u.Errorf("call %d: want %s in\n%s", i, text, string(calls[i]))
			}
		}
	}
}

func (u *user) await(what string, done func() bool) {
	u.Helper()
	for deadline := time.Now().Add(rawclient.Patience); !done(); time.Sleep(30 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("gave up waiting for %s", what)
		}
	}
}
