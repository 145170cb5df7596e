//go:build !windows

package testenv

import (
	"os"
	"os/exec"
	"syscall"
)

// leaveRoot runs cmd as nobody if the tests run as root, which PostgreSQL refuses.
func leaveRoot(cmd *exec.Cmd) {
	const nobody = 65534
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}
