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

func TestFault5_2_StartTimeoutEndsAHungServer(t *testing.T) {
	r := newRig(t)
	s := r.add("hung", legacyStdio, "start_timeout: 2s")
	stall(s)
	equal(t, "tools", toolNames(t, r.connect(legacyStdio)), "")
	eventually(t, "the process is ended", func() bool { return len(s.Sessions()) > 0 && s.Sessions()[0].Ended() })
	eventually(t, "the setting is named", func() bool { return strings.Contains(r.process.Stderr(), "start_timeout") })
}

func TestCrashFailsOpenCallsAndRestarts(t *testing.T) {
	each(t, []peer{legacyStdio, modernStdio}, func(t *testing.T, r *rig, back peer) {
		s := r.add("flaky", back).Tool("crash", func(q *fixture.Request) {
			q.Session.Stderr("panic: out of cheese")
			q.Session.Exit(3)
		})
		held := addGate(s, "hold")
		r.add("other", back)
		c := r.connect(legacyHTTP)
		bystander := startCall(c, "flaky-hold")
		held.Next(t)
		toolError(t, c.CallTool("flaky-crash", "{}"), "flaky", "status 3")
		toolError(t, bystander.Wait(), "flaky", "status 3")
		echoes(t, c, "other-echo")
		eventually(t, "the server is back", func() bool { return succeeded(c.CallTool("flaky-echo", "{}")) })
		equal(t, "calls that ran", len(s.Received("tools/call")), 3)
	})
}

func TestStderrFloodHarmsNothing(t *testing.T) {
	r := newRig(t)
	r.add("s", legacyStdio).Tool("flood", func(q *fixture.Request) {
		q.Session.Stderr(strings.Repeat("x", 4<<20))
		for i := range 5000 {
			q.Session.Stderr(fmt.Sprint("line ", i))
		}
		fixture.Echo(q)
	}).Off = true
	echoes(t, r.connect(legacyStdio), "s-flood")
}

// awaitCache waits until a tool is in a finished file of the catalog cache. Its name is
// in a temporary file before that, where the next maitre would not look.
func (r *rig) awaitCache(tool string) {
	r.t.Helper()
	eventually(r.t, "the catalog is saved", func() bool {
		paths, _ := filepath.Glob(filepath.Join(r.getenv("MAITRE_DATA_DIR"), "catalogs", "*.json"))
		return slices.ContainsFunc(paths, func(path string) bool {
			text, _ := os.ReadFile(path)
			return strings.Contains(string(text), tool)
		})
	})
}

func TestLazyServerStartsAtItsFirstCall(t *testing.T) {
	r := newRig(t)
	s := r.add("s", legacyStdio, "lazy: true").Tool("lazy_tool", fixture.Echo)
	r.add("eager", legacyStdio)
	first := r.connect(legacyStdio)
	findTool(t, first, "s-lazy_tool")
	r.awaitCache("lazy_tool")
	first.Close()

	before := len(s.Sessions())
	second := r.connect(legacyStdio)
	findTool(t, second, "s-lazy_tool")
	echoes(t, second, "eager-echo")
	equal(t, "starts before a call", len(s.Sessions()), before)
	echoes(t, second, "s-lazy_tool")
	equal(t, "starts after it", len(s.Sessions()), before+1)
}
