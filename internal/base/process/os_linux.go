package process

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// The parent-death signal covers the moment before the watchdog knows the
// group, and systems that have no shell.
func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// widenPipe lets a large message cross with fewer switches between processes.
func widenPipe(pipe *os.File) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, widePipeSize) })
	}
}
