package testenv

import (
	"os"
	"os/exec"
	"syscall"
)

// leaveRoot runs cmd as nobody if the tests run as root, which PostgreSQL refuses.
func leaveRoot(cmd *exec.Cmd) {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	probe := exec.Command(cmd.Path, "--version")
	if probe.SysProcAttr = cmd.SysProcAttr; probe.Run() == nil {
		return
	}
	// The clone is in a folder that only root can enter. In a user namespace, its owner has another number.
	own := []syscall.SysProcIDMap{{ContainerID: nobody, HostID: 0, Size: 1}}
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: own, GidMappings: own}
}
