package gateway_test

import (
	"testing"

	"github.com/maitre-mcp/maitre/e2e/rawclient"
	"github.com/maitre-mcp/maitre/e2e/testenv"
)

func TestMaitreNeverStartsItself(t *testing.T) {
	r := newRig(t)
	r.add("s", legacyStdio)
	r.server("loop", commandKeys(testenv.Maitre(t), "serve", "--config", "maitre.yaml"))
	c := r.connectAs(legacyStdio, rawclient.Options{})
	equal(t, "tools", toolNames(t, c), "s-echo")
	r.awaitLog("lists maitre itself as a server", 1)
}
