// Package pins_test changes a server's tools behind the maitre binary.
package pins_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

const revision = "2025-11-25"

// A user has one config with one server, "s", whose tools are echo and other.
type user struct {
	*testing.T
	env          []string
	config, data string
	server       *fixture.Server
	url          string
}

func newUser(t *testing.T, mode string) *user {
	u := &user{T: t, env: testenv.Env(t), config: testenv.WriteFile(t, "maitre.yaml", ""), data: t.TempDir(), server: fixture.New(revision)}
	u.url = u.server.URL(t)
	u.describe("Old echo.", "Old other.")
	u.configure(mode, "")
	return u
}

func (u *user) configure(mode, more string) {
	text := fmt.Sprintf("pins: %s\nservers:\n  s: {url: %q, prefix: s-, %s}\n", mode, u.url, more)
	if err := os.WriteFile(u.config, []byte(text), 0o600); err != nil {
		u.Fatal(err)
	}
}

func (u *user) describe(echo, other string) {
	const tool = `{"name":%s,"description":%s,"inputSchema":{"type":"object"}}`
	u.server.SetList("tools/list", rpc.F(tool, `"echo"`, rpc.Quote(echo)), rpc.F(tool, `"other"`, rpc.Quote(other)))
}

// run checks the exit status, and that stdout and stderr have each text, or lack it if it starts with "!".
func (u *user) run(command string, status int, texts ...string) {
	u.Helper()
	cmd := exec.Command(testenv.Maitre(u), append(strings.Fields(command), "--config", u.config, "--data-dir", u.data)...)
	cmd.Env = u.env
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status {
		u.Errorf("%s: status %d, want %d\n%s", command, got, status, out)
	}
	for _, text := range texts {
		if bare, lacks := strings.CutPrefix(text, "!"); strings.Contains(string(out), bare) == lacks {
			u.Errorf("%s: want %q\n%s", command, text, out)
		}
	}
}

func TestWarn(t *testing.T) {
	u := newUser(t, "warn")
	u.run("tools", 0, "!changed")
	u.describe("New\u200b echo.", "Old other.")
	u.run("tools", 0, "s-echo", `tool "echo" has changed`, "maitre approve --config", `!"other"`)
	u.run("approve", 1, "s/echo\n  description\n", `- "Old echo."`, `+ "New\u200b echo."`)
	u.run("approve --json", 1, `"before"`, "Old echo.", "false")
	u.run("approve --all", 0, `- "Old echo."`, "Approved 1 changed tool.")
	u.run("approve", 0, "No tool has changed.")
	u.run("tools", 0, "!changed")
}

func TestBlockAndApproveByName(t *testing.T) {
	u := newUser(t, "block")
	u.run("tools", 0, "s-echo")
	u.configure("block", "tools: {echo: {name: say, description: Mine.}}")
	u.run("tools", 0, "say", "!changed")
	u.describe("New echo.", "New other.")
	u.run("tools --all", 0, "No tools are offered", "its definition has changed")
	u.run("approve s/echo typo", 2, `"typo"`)
	u.run("approve s/echo --all", 2, "not both")
	u.run("approve say", 0, "New echo.", "!New other.", "Approved 1")
	u.run("call say", 0)
	u.run("call s-other", 1)
	u.run("approve say", 0, "Nothing to approve")
	u.run("approve s/other", 0, "Approved 1")
	u.run("tools", 0, "2 tools")
	u.configure("off", "")
	u.run("approve", 2, "pins: off")
}

func TestRunningServeFollowsChangeAndApproval(t *testing.T) {
	u := newUser(t, "block")
	serve := testenv.ServeHTTP(t, u.config, "--data-dir", u.data)
	client := rawclient.HTTP(serve.URL, rawclient.Options{Revision: revision})
	defer client.Close()
	client.Open()
	offers := func() bool { return client.Request("tools/list", "{}").Result.Contains("s-echo") }
	if !offers() {
		t.Fatal("not offered at first sight")
	}
	u.describe("New echo.", "Old other.")
	serve.Await(t, "maitre to listen", func() bool { return u.server.Announce("notifications/tools/list_changed", "{}") > 0 })
	serve.Await(t, "the tool to go", func() bool { return !offers() })
	client.CallTool("s-echo", "{}")
	if len(u.server.Received("tools/call")) > 0 {
		t.Error("a withheld tool was called")
	}
	told := func() int { return len(client.Received("notifications/tools/list_changed")) }
	serve.Await(t, "news of the change", func() bool { return told() > 0 })
	before := told()
	u.run("approve s-echo", 0, "Approved 1")
	serve.Await(t, "news of the approval", func() bool { return told() > before })
	if !offers() || client.CallTool("s-echo", `{"a":1}`).Text() != `{"a":1}` {
		t.Error("not offered after approval")
	}
}

func TestPinsSurviveARotatedToken(t *testing.T) {
	u := newUser(t, "block")
	u.configure("block", "headers: {Authorization: Bearer first-token}")
	u.run("tools", 0, "s-echo")
	u.configure("block", "headers: {Authorization: Bearer second-token}")
	u.describe("New echo.", "Old other.")
	u.run("tools", 0, "!s-echo", "s-other")
}

func TestTwoConfigsShareNoPinOrCatalog(t *testing.T) {
	first, second := newUser(t, "block"), newUser(t, "block")
	second.data = first.data
	second.describe("Second echo.", "Second other.")
	first.run("tools", 0, "Old echo.")
	if cached, _ := filepath.Glob(filepath.Join(first.data, "catalogs", "*")); len(cached) == 0 {
		t.Fatal("no catalog was cached")
	}
	// While its server does not list, only a cached catalog could fill the second menu.
	second.server.Handle("tools/list", func(r *fixture.Request) { r.Fail(-32603, "not yet") })
	serve := testenv.ServeHTTP(t, second.config, "--data-dir", second.data)
	client := rawclient.HTTP(serve.URL, rawclient.Options{Revision: revision})
	client.Open()
	if reply := client.Request("tools/list", "{}"); !reply.Result.Contains(`"tools"`) || reply.Result.Contains("echo") {
		t.Errorf("listed %s", reply)
	}
	client.Close()
	_ = serve.Stop(t)
	second.server.Handle("tools/list", (*fixture.Request).Default)
	second.run("tools", 0, "Second echo.", "!changed")
	first.describe("Second echo.", "Old other.")
	first.run("tools", 0, "!s-echo", "Old other.")
}

func TestProcessesCreateTheDatabaseAtOnce(t *testing.T) {
	u := newUser(t, "block") // under which any failure of the store shows
	for range 3 {
		u.data = filepath.Join(t.TempDir(), "new")
		var group sync.WaitGroup
		for range 6 {
			group.Go(func() { u.run("tools", 0, "2 tools", "!store") })
		}
		group.Wait()
	}
}

func TestBrokenStore(t *testing.T) {
	u := newUser(t, "warn")
	u.data = filepath.Dir(testenv.WriteFile(t, "maitre.db", strings.Repeat("not a database ", 50)))
	u.run("tools", 0, "2 tools", "move the file away")
	u.configure("block", "")
	u.run("tools --all", 0, "No tools are offered", "its pin cannot be checked")
	u.run("approve --all", 1, "move the file away")
}
