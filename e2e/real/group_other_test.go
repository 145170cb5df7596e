//go:build !unix

package real

import (
	"os/exec"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

func launchGroup(t *testing.T, _ *exec.Cmd) *testenv.Server {
	t.Skip("Windows cannot send an interrupt")
	return nil
}
