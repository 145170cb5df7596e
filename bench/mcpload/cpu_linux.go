package main

import (
	"time"

	"golang.org/x/sys/unix"
)

// cpuTime reads a process's CPU clock, as clock_getcpuclockid(3) names it. It
// counts nanoseconds as schedstat does, and keeps the time of threads that have ended.
func cpuTime(pid int) time.Duration {
	const schedulerClock = 2
	var used unix.Timespec
	if unix.ClockGettime(int32(^pid<<3|schedulerClock), &used) != nil {
		return 0 // the process has gone
	}
	return time.Duration(used.Nano())
}
