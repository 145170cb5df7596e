//go:build unix

package process

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Each line lists every group. The pipe closes however maitre ends, SIGKILL included.
const watchdogScript = `trap '' HUP INT TERM
while read -r line; do groups=$line; done
for id in $groups; do kill -s KILL -- "-$id"; done`

// orphanWatchdog is the package's only state: one shell serves all groups.
var orphanWatchdog watchdog

// A watchdog is a shell that kills our process groups if we die first. It runs
// only while there is a group.
type watchdog struct {
	mu     sync.Mutex
	groups []int
	shell  *exec.Cmd
	pipe   io.WriteCloser
}

func (w *watchdog) add(id int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = append(w.groups, id)
	w.publish()
}

func (w *watchdog) remove(id int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = slices.DeleteFunc(w.groups, func(other int) bool { return other == id })
	w.publish()
}

func (w *watchdog) publish() {
	if w.shell != nil && (!w.writeGroups() || len(w.groups) == 0) {
		_ = w.pipe.Close()
		_ = w.shell.Wait()
		w.shell = nil
	}
	if w.shell == nil && len(w.groups) > 0 && w.start() {
		w.writeGroups()
	}
}

func (w *watchdog) writeGroups() bool {
	_, err := io.WriteString(w.pipe, strings.Trim(fmt.Sprint(w.groups), "[]")+"\n")
	return err == nil
}

func (w *watchdog) start() bool {
	shell := &exec.Cmd{
		Path: "/bin/sh", Args: []string{"sh", "-c", watchdogScript, "maitre-watchdog"}, Env: []string{}, Dir: "/",
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}, // so that it outlives a kill of maitre's own group
	}
	pipe, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		return false
	}
	w.shell, w.pipe = shell, pipe
	return true
}
