package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
)

// results is all that one sitting measured, and what -json prints.
type results struct {
	Machine  string      `json:"machine"`
	Rounds   int         `json:"rounds"`
	Duration string      `json:"duration"`
	Gateways []gateway   `json:"gateways"`
	Rows     []rowResult `json:"rows"`
}

func newResults(opts options, gateways []gateway) results {
	machine := fmt.Sprintf("%s, %d CPUs, %.0f GiB, Linux %s on %s, %s", procField("cpuinfo", "model name"), runtime.NumCPU(),
		memoryGiB(), procField("sys/kernel/osrelease", ""), runtime.GOARCH, runtime.Version())
	return results{Machine: machine, Rounds: opts.rounds, Duration: opts.duration.String(), Gateways: gateways}
}

// procField returns the rest of the first line that starts with key in a file of /proc.
func procField(file, key string) string {
	text, _ := os.ReadFile("/proc/" + file) // reported as unknown below
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(line, key); ok {
			return strings.Trim(value, " \t\n:")
		}
	}
	return "unknown " + key
}

func memoryGiB() float64 {
	var kib float64
	_, _ = fmt.Sscan(procField("meminfo", "MemTotal"), &kib) // zero if unknown
	return kib / (1 << 20)
}

// failure is an error if any run failed.
func (r results) failure() error {
	for _, row := range r.Rows {
		for _, c := range row.Cells {
			if c.Status == statusFailed {
				return fmt.Errorf("%s failed in row %s: %s", c.Gateway, row.ID, c.Reason)
			}
		}
	}
	return nil
}
