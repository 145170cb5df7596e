//go:build !linux

package main

import "time"

// cpuTime is known only on Linux.
func cpuTime(int) time.Duration { return 0 }
