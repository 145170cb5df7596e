package gateway_test

import (
	"crypto/rand"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fakemodel"
	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

func TestAListThatNeverEndsCostsOnlyThatList(t *testing.T) {
	for limit, c := range map[string]struct{ tools, description int }{
		"10000 pages": {1, 0}, "250000 entries": {5000, 0}, "64 MiB": {1, 1 << 20},
	} {
		t.Run(limit, func(t *testing.T) {
			r := newRig(t)
			var serial atomic.Int64
			r.add("fine", legacyStdio)
			r.add("endless", legacyStdio).Handle("tools/list", func(q *fixture.Request) {
				tools := make([]rpc.JSON, c.tools)
				for i := range tools {
					tools[i] = rpc.F(`{"name":"t%d","description":"%s"}`, serial.Add(1), strings.Repeat("x", c.description))
				}
				q.Reply(rpc.F(`{"tools":%s,"nextCursor":"after %d"}`, rpc.Array(tools...), serial.Load()))
			}).Off = true
			out, _ := r.command("tools").CombinedOutput()
			mustHold(t, "the output", string(out[:min(len(out), 4000)]), "after "+limit+" the list does not end", "fine-echo")
			equal(t, "its tools are offered", strings.Contains(string(out), "endless-t1"), false)
		})
	}
}

func TestEndlessStdinIsRefused(t *testing.T) {
	r := newRig(t)
	r.add("s", legacyStdio)
	r.set("max_message_size: 1MiB")
	r.withModel(func(fakemodel.Request) fakemodel.Answer { return fakemodel.Answer{} })
	for _, args := range [][]string{{"call", "s-echo", "-"}, {"chat", "-p", "-"}} {
		cmd := r.command(args...)
		cmd.Stdin = rand.Reader
		out, _ := cmd.CombinedOutput()
		mustHold(t, args[0], string(out), "more than max_message_size (1048576 bytes)")
		equal(t, "status", cmd.ProcessState.ExitCode(), 2)
	}
}

func TestInitRefusesAClientsFileThatNestsTooDeep(t *testing.T) {
	r := newRig(t)
	file := testenv.WriteFile(t, "mcp.json", `{"mcpServers":`+strings.Repeat("[", 1_000_000))
	out, _ := r.command("init", "--from", file).CombinedOutput()
	mustHold(t, "the output", string(out), "nests more than 200 deep")
}
