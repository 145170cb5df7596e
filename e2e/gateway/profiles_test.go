package gateway_test

import (
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
	"github.com/maitre-mcp/maitre/e2e/fixture/rpc"
)

func TestProfileFlagStartsOnlyItsServers(t *testing.T) {
	r := newRig(t)
	r.set("profiles: {support: {servers: [wiki], exclude: [wiki-purge]}}")
	r.add("wiki", legacyStdio).Tool("purge", fixture.Echo)
	hr := r.add("hr", legacyStdio)
	out, err := r.command("tools", "--json", "--profile", "support").Output()
	check(t, err)
	equal(t, "tools", len(rpc.JSON(out).Get("tools").Items()), 1)
	equal(t, "starts of the other server", len(hr.Sessions()), 0)

	cmd := r.command("serve", "--profile", "helpdesk")
	out, _ = cmd.CombinedOutput()
	equal(t, "status for an unknown profile", cmd.ProcessState.ExitCode(), 2)
	equal(t, "names the one that exists", rpc.JSON(out).Contains("it has support"), true)
}
