//go:build unix

package cli_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/maitre-mcp/maitre/e2e/testenv"
)

// The server outlives its stdin, so only maitre can have stopped it.
const lingeringConfig = `
servers:
  tasks:
    command: sh
    args: [-c, 'echo $$ >pid; "${MAITRE_EXECUTABLE}" demo-server; exec sleep 120']
`

// A stdioRun is "maitre serve" with a lingering server that is up.
type stdioRun struct {
	cmd    *exec.Cmd
	stdin  io.Writer
	stdout io.Closer
	dir    string
	server int // its pid
}

func startStdio(t *testing.T) stdioRun {
	t.Helper()
	config := testenv.WriteFile(t, "maitre.yaml", lingeringConfig)
	cmd := exec.Command(testenv.Maitre(t), "serve", "--config", config)
	cmd.Env = testenv.Env(t)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { watchdog.Stop(); _ = cmd.Process.Kill() })

	replies := bufio.NewReader(stdout)
	fmt.Fprintln(stdin, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	awaitLine(t, replies, `"serverInfo"`)
	fmt.Fprintln(stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	fmt.Fprintln(stdin, `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"tasks-list_tasks"}}`)
	awaitLine(t, replies, "Connect a client")

	run := stdioRun{cmd: cmd, stdin: stdin, stdout: stdout, dir: filepath.Dir(config)}
	pid, _ := os.ReadFile(filepath.Join(run.dir, "pid"))
	var err error
	if run.server, err = strconv.Atoi(strings.TrimSpace(string(pid))); err != nil {
		t.Fatal(err)
	}
	return run
}

func awaitLine(t *testing.T, lines *bufio.Reader, want string) {
	t.Helper()
	for {
		line, err := lines.ReadString('\n')
		if err != nil || !strings.HasPrefix(line, `{"jsonrpc"`) {
			t.Fatalf("waiting for %s, stdout gave %q, %v", want, line, err)
		}
		if strings.Contains(line, want) {
			return
		}
	}
}

func (r stdioRun) signal(t *testing.T, sig syscall.Signal) {
	t.Helper()
	if err := r.cmd.Process.Signal(sig); err != nil {
		t.Fatal(err)
	}
}

// wait returns maitre's exit status, and whether it left its server running.
func (r stdioRun) wait() (status int, leftServer bool) {
	_ = r.cmd.Wait()
	return r.cmd.ProcessState.ExitCode(), syscall.Kill(r.server, syscall.SIGKILL) == nil
}

func TestASignalStopsTheServers(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			run := startStdio(t)
			run.signal(t, sig)
			if status, leftServer := run.wait(); status != 0 || leftServer {
				t.Errorf("status %d, server left running: %t", status, leftServer)
			}
		})
	}
}

func TestASecondSignalExitsAtOnce(t *testing.T) {
	t.Parallel()
	run := startStdio(t)
	// Two different signals, since two of a kind may arrive as one.
	run.signal(t, syscall.SIGINT)
	run.signal(t, syscall.SIGTERM)
	if status, _ := run.wait(); status != 1 {
		t.Errorf("status %d, want 1", status)
	}
}

func TestAClosedStdoutStopsTheServers(t *testing.T) {
	t.Parallel()
	run := startStdio(t)
	run.stdout.Close()
	fmt.Fprintln(run.stdin, `{"jsonrpc":"2.0","id":3,"method":"ping"}`)
	if status, leftServer := run.wait(); status < 0 || leftServer {
		t.Errorf("maitre ended with %v; server left running: %t", run.cmd.ProcessState, leftServer)
	}
}
