package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// resourceUsage is what a gateway has used since it started, and holds now.
type resourceUsage struct {
	cpu time.Duration
	// privateKiB is anonymous memory, resident or swapped out. It leaves out mapped files, such as the
	// program's code, which the system can drop and read again. The kernel's Private_Clean would
	// count those whenever only one process maps them.
	privateKiB int
	mappedKiB  int // resident pages of files and shared memory
	peakRSSKiB int
}

// peakPrivateKiB is the most private memory held between two readings. The kernel keeps a
// peak only for the whole resident set, so the mapped pages are taken from that.
func peakPrivateKiB(before, after resourceUsage) int {
	return max(after.privateKiB, after.peakRSSKiB-max(before.mappedKiB, after.mappedKiB))
}

// gatewayUsage adds up a gateway's processes. It is zero on systems other than Linux.
func gatewayUsage(root int) resourceUsage { return usageOf(gatewayProcesses(root)) }

// settledUsage is gatewayUsage once the gateway has been all but idle for quiet,
// so that work which it puts off, such as writing a log, is counted with its cause.
// A gateway that never rests is read after twenty tries.
func settledUsage(ctx context.Context, root int, quiet time.Duration) resourceUsage {
	usage := gatewayUsage(root)
	for try := 0; try < 20 && quiet > 0 && ctx.Err() == nil; try++ {
		time.Sleep(quiet)
		earlier := usage
		usage = gatewayUsage(root)
		if usage.cpu-earlier.cpu < quiet/50 {
			break
		}
	}
	return usage
}

// resetPeaks makes peak memory start again from what is resident now.
func resetPeaks(root int) {
	for _, pid := range gatewayProcesses(root) {
		// Where this is not allowed, the peak also covers the start, and can only be higher.
		_ = os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0)
	}
}

func usageOf(pids []int) (total resourceUsage) {
	for _, pid := range pids {
		status, rollup := readProcFile(pid, "status"), readProcFile(pid, "smaps_rollup")
		total.cpu += cpuTime(pid)
		total.privateKiB += privateKiB(rollup)
		total.mappedKiB += statusKiB(rollup, "Rss") - statusKiB(rollup, "Anonymous")
		total.peakRSSKiB += statusKiB(status, "VmHWM")
	}
	return total
}

// gatewayProcesses returns a process and its living descendants, leaving out
// every "mcpload upstream" among the descendants.
func gatewayProcesses(root int) (pids []int) {
	children := readChildren()
	for queue := []int{root}; root != 0 && len(queue) > 0; queue = queue[1:] {
		if pid := queue[0]; pid == root || !isUpstream(pid) {
			pids = append(pids, pid)
			queue = append(queue, children[pid]...)
		}
	}
	return pids
}

func readChildren() map[int][]int {
	const parentField = 1 // in /proc/PID/stat, counted from the field after the name
	children := map[int][]int{}
	directories, _ := filepath.Glob("/proc/[0-9]*")
	for _, directory := range directories {
		pid := number(filepath.Base(directory))
		stat := readProcFile(pid, "stat")
		if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > parentField {
			parent := number(fields[parentField])
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}

func isUpstream(pid int) bool {
	argv := strings.Split(readProcFile(pid, "cmdline"), "\x00")
	return len(argv) > 1 && argv[1] == "upstream"
}

func privateKiB(rollup string) int { return statusKiB(rollup, "Anonymous") + statusKiB(rollup, "Swap") }

// statusKiB reads a line such as "Swap: 12 kB" from a file of /proc.
func statusKiB(status, key string) int {
	_, rest, _ := strings.Cut(status, "\n"+key+":")
	amount, _, _ := strings.Cut(rest, "kB")
	return number(strings.TrimSpace(amount))
}

// readProcFile returns "" for a process that has gone.
func readProcFile(pid int, name string) string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(content)
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
