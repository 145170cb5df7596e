//go:build unix

package gateway_test

import (
	"net/http"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
	"github.com/maitre-mcp/maitre/e2e/rawclient"
)

// addWrapped adds a server that ignores the end of its input and SIGTERM, as the child of a shell.
func (r *rig) addWrapped(name string) *fixture.Server {
	s := fixture.New(legacy)
	line := append([]string{"sh", "-c", `"$@"; true`, "wrapper"}, s.Command(r.t)...)
	r.server(name, commandKeys(append(line, fixture.Stubborn)...))
	return s
}

func allEnd(t *testing.T, s *fixture.Server) {
	t.Helper()
	eventually(t, "every process of the server has ended", func() bool { return len(s.Live()) == 0 })
}

func TestFault4_1_OnlyTheWrapperIsStopped(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP}, func(t *testing.T, r *rig, front peer) {
		s := r.addWrapped("s")
		c := r.connect(front)
		echoes(t, c, "s-echo")
		c.Close() // on stdio, this alone must end maitre
		if front.Transport == overHTTP {
			check(t, r.process.Stop(t))
		}
		allEnd(t, s)
	})
}

func TestKillingMaitreLeavesNoServer(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only promised on Linux")
	}
	r := newRig(t)
	direct := fixture.New(legacy)
	r.server("direct", commandKeys(append(direct.Command(t), fixture.Stubborn)...))
	wrapped := r.addWrapped("wrapped")
	c := r.connect(legacyStdio)
	echoes(t, c, "direct-echo")
	echoes(t, c, "wrapped-echo")
	check(t, syscall.Kill(r.process.PID, syscall.SIGKILL))
	allEnd(t, direct)
	allEnd(t, wrapped)
}

func TestSIGTERMDrainsOpenCalls(t *testing.T) {
	each(t, []peer{legacyStdio, legacyHTTP, legacySSE, modernHTTP}, func(t *testing.T, r *rig, front peer) {
		r.set("limits: {drain: 10m}") // so maitre must leave because the calls are done
		s := r.add("s", legacyStdio)
		held := addGate(s, "hold")
		c := r.connect(front)
		if front.Revision == modern {
			listen(t, c, `{"toolsListChanged":true}`)
		}
		call := startCall(c, "s-hold")
		request := held.Next(t)
		check(t, syscall.Kill(r.process.PID, syscall.SIGTERM))
		eventually(t, "new calls are refused", func() bool { return !succeeded(c.CallTool("s-echo", "{}")) })
		if front.Transport != overStdio {
			if response, err := plainHTTP.Get(r.url("/readyz")); err == nil {
				equal(t, "/readyz", response.StatusCode, http.StatusServiceUnavailable)
				_ = response.Body.Close()
			}
		}
		request.ReplyText("finished")
		equal(t, "the open call", call.Wait().Text(), "finished")
		allEnd(t, s)
		eventually(t, "maitre has exited", func() bool { return syscall.Kill(r.process.PID, 0) != nil })
		check(t, r.process.Stop(t))
	})
}

func TestDrainHasALimit(t *testing.T) {
	r := newRig(t)
	r.set("limits: {drain: 200ms}")
	s := r.add("s", legacyStdio)
	held := addGate(s, "hold")
	startCall(r.connectAs(legacyHTTP, rawclient.Options{}), "s-hold")
	held.Next(t)
	check(t, r.process.Stop(t))
	allEnd(t, s)
}

func TestFrozenServerHarmsNoOther(t *testing.T) {
	r := newRig(t)
	frozen := r.add("frozen", legacyStdio, "timeout: 2s")
	r.add("other", legacyStdio)
	c := r.connectAs(legacyStdio, rawclient.Options{Unrecorded: true})
	listTools(t, c)
	check(t, syscall.Kill(frozen.Live()[0].PID, syscall.SIGSTOP))
	large := rawclient.ToolParams("frozen-echo", rpc.F(`{"a":"%s"}`, strings.Repeat("x", 1<<20))) // more than a pipe holds
	calls := []*rawclient.Call{c.Start("tools/call", large), c.Start("tools/call", large)}
	echoes(t, c, "other-echo")
	for _, call := range calls {
		toolError(t, call.Wait(), "frozen")
	}
	check(t, r.process.Stop(t))
	allEnd(t, frozen)
}
