package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a job object. Windows kills its members when the handle closes,
// which includes when maitre dies.
type group struct {
	job    windows.Handle
	closed sync.Once
}

func newCommand(path string, args []string) (*exec.Cmd, error) {
	attributes := &syscall.SysProcAttr{
		// Suspended, it can start nothing before it is in the job.
		CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW,
	}
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".cmd" || ext == ".bat" {
		system, err := windows.GetSystemDirectory()
		if err != nil {
			return nil, fmt.Errorf("cannot find cmd.exe: %w", err)
		}
		if attributes.CmdLine, err = batchCommandLine(path, args); err != nil {
			return nil, err
		}
		path, args = filepath.Join(system, "cmd.exe"), nil
	}
	return &exec.Cmd{Path: path, Args: append([]string{path}, args...), SysProcAttr: attributes}, nil
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create a job object: %w", err)
	}
	g := &group{job: job}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	if err := g.adopt(cmd.Process.Pid); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		g.kill()
		return nil, fmt.Errorf("put it in a job object: %w", err)
	}
	return g, nil
}

// adopt puts a suspended process in the job and lets it run.
func (g *group) adopt(pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	if err := windows.AssignProcessToJobObject(g.job, handle); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(handle)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (g *group) guard() {}

// terminate kills, as Windows has no gentler signal for a process without a console.
func (g *group) terminate() { g.kill() }

func (g *group) end(time.Duration) { g.kill() }

func (g *group) kill() {
	g.closed.Do(func() {
		_ = windows.TerminateJobObject(g.job, 1)
		_ = windows.CloseHandle(g.job)
	})
}

func describeExit(state *os.ProcessState) error {
	return fmt.Errorf("exited with status %d", state.ExitCode())
}

// Nothing leaves a job, so its pipes reach EOF by themselves.
func readWaiting(*os.File, []byte) int { return 0 }

func widenPipe(*os.File) {}
