//go:build unix

package process

import (
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
)

// A group is a process group.
type group struct {
	id         int
	terminated atomic.Bool
	ended      atomic.Bool // from then on the id may be someone else's
}

func newCommand(path string, args []string) (*exec.Cmd, error) {
	return &exec.Cmd{Path: path, Args: append([]string{path}, args...)}, nil
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = groupAttributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &group{id: cmd.Process.Pid}, nil
}

// signal reports whether the group had a member to receive it.
func (g *group) signal(signal syscall.Signal) bool {
	return !g.ended.Load() && syscall.Kill(-g.id, signal) == nil
}

// guard has the group killed if maitre dies.
func (g *group) guard() { orphanWatchdog.add(g.id) }

// terminate signals once, as many programs take a second signal as "skip the clean-up".
func (g *group) terminate() {
	if !g.terminated.Swap(true) {
		g.signal(syscall.SIGTERM)
	}
}

func (g *group) kill() { g.signal(syscall.SIGKILL) }

// end kills whatever is left after grace.
func (g *group) end(grace time.Duration) {
	for deadline := time.Now().Add(grace); g.signal(0); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			g.kill()
			break
		}
	}
	g.ended.Store(true)
	orphanWatchdog.remove(g.id)
}

func describeExit(state *os.ProcessState) error {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return fmt.Errorf("was ended by signal %d (%s)", status.Signal(), status.Signal())
	}
	return fmt.Errorf("exited with status %d", state.ExitCode())
}

// readWaiting reads what a pipe holds, without waiting for more.
func readWaiting(pipe *os.File, buf []byte) (n int) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buf) })
	}
	return max(n, 0)
}
