//go:build unix

package real

import (
	"os/exec"
	"syscall"
	"testing"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// launchGroup ends cmd as Ctrl-C would, since "go run" passes no signal on to its program.
func launchGroup(t *testing.T, cmd *exec.Cmd) *testenv.Server {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s := testenv.Launch(t, cmd)
	t.Cleanup(func() {
		_ = syscall.Kill(-s.PID, syscall.SIGINT) // it may have ended already
		s.Await(t, "stop", func() bool { return syscall.Kill(s.PID, 0) != nil })
	})
	return s
}
