package gateway_test

import (
	"testing"

	"github.com/maitre-mcp/maitre/e2e/fixture"
)

func TestDoctorListsWhatTheDefaultHides(t *testing.T) {
	r := newRig(t)
	r.add("s", legacyStdio, "params: {_tenant: {value: 1}}").
		Define(`{"name":"wipe","inputSchema":{"type":"object","properties":{"_dry_run":{},"_tenant":{}}}}`, fixture.Echo)
	out, err := r.command("doctor").Output()
	check(t, err)
	mustHold(t, "doctor's report", string(out), "hide_params hides _dry_run of s-wipe\n")
}
