package codemode

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A sandbox is the process that runs one script. One goroutine reads from it,
// and ends when it does.
type sandbox struct {
	cmd      *exec.Cmd
	stdin    io.WriteCloser
	messages chan wire.Value // closed once it has nothing more to say
}

func startSandbox(maxMessage int) (*sandbox, error) {
	if !canBeSandbox {
		return nil, errors.New("this program cannot be one; call codemode.ServeIfSandbox first in its main or TestMain")
	}
	self, err := executable()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: self, Args: []string{"maitre", sandboxArgument}, Env: []string{}}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &sandbox{cmd: cmd, stdin: stdin, messages: make(chan wire.Value)}
	go func() {
		defer close(s.messages)
		receive(stdout, maxMessage, s.messages)
	}()
	return s, nil
}

func executable() (string, error) {
	const running = "/proc/self/exe" // still this version after an upgrade has replaced the file
	if runtime.GOOS == "linux" {
		if _, err := os.Stat(running); err == nil {
			return running, nil
		}
	}
	return os.Executable()
}

// kill ends the process, and waits for it.
func (s *sandbox) kill() {
	if s.cmd.ProcessState == nil {
		_ = s.cmd.Process.Kill()
		for range s.messages {
			continue // Wait may be called only once the reader is done
		}
		_ = s.cmd.Wait()
	}
}

// crashed says how a process ended that gave no outcome.
func (s *sandbox) crashed() error {
	s.kill()
	return fmt.Errorf("the sandbox stopped before the script had ended (%v); look for code or data that is nested very deeply", s.cmd.ProcessState)
}
