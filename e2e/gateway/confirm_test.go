package gateway_test

import (
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/mcptest"
)

func addGuarded(r *rig, back peer, h fixture.Handler) *fixture.Server {
	return r.add("s", back, mcptest.GuardedKeys).Define(mcptest.WipeTool, h)
}

func TestCallCommandNeedsAllowWithoutATerminal(t *testing.T) {
	r := newRig(t)
	s := addGuarded(r, legacyStdio, fixture.Echo)
	for _, flag := range []string{"--json", "--yes", "--allow=s-echo"} {
		out, err := r.command("call", "s-wipe", flag).Output()
		if err == nil || !strings.Contains(string(out), "--allow s-wipe") || len(s.Received("tools/call")) > 0 {
			t.Errorf("with %s: %v, %s", flag, err, out)
		}
	}
	check(t, r.command("call", "s-wipe", "--allow", "s-wipe").Run())
	equal(t, "calls", len(s.Received("tools/call")), 1)
}

func TestOnlyAllowConfirmsAToolAtEveryDoor(t *testing.T) {
	t.Parallel()
	for door, c := range map[string]struct{ settings, arguments string }{
		"s-wipe":    {"mode: list", `{}`},
		"call_tool": {"mode: search", `{"name":"s-wipe"}`},
		"run_code":  {"mode: code", `{"code":"return tools['s-wipe']({})"}`},
		"tidy":      {`workflows: {tidy: {description: T., script: "return tools['s-wipe']({})"}}`, `{}`},
	} {
		t.Run(door, func(t *testing.T) {
			r := newRig(t)
			s := addGuarded(r, legacyHTTP, fixture.Echo)
			r.set(c.settings)
			r.withModel(callsThenEchoes(toolCall(door, c.arguments)))
			others := []string{"--yes", "--allow=call_tool", "--allow=run_code", "--allow=tidy", "--allow=wipe", "--allow=*"}

			mustHold(t, "what the model was told", r.chat("Go", others...).answer(), "s-wipe did not run", "--allow s-wipe")
			out, _ := r.command(append([]string{"call", door, c.arguments}, others...)...).Output()
			mustHold(t, "what call printed", string(out), "s-wipe did not run", "--allow s-wipe")
			equal(t, "calls without its name", len(s.Received("tools/call")), 0)

			equal(t, "chat with its name", r.chat("Go", "--allow", "s-wipe").statuses(), "ok")
			check(t, r.command("call", door, c.arguments, "--allow", "s-wipe").Run())
			equal(t, "calls with its name", len(s.Received("tools/call")), 2)
		})
	}
}
