package main

import (
	"encoding/json"
	"math"
	"os"
)

// report is the line that "mcpload run" prints. README.md explains the fields.
type report struct {
	Label             string  `json:"label,omitempty"`
	Workload          string  `json:"workload"`
	Concurrency       int     `json:"concurrency"`
	Calls             int     `json:"calls"`
	Errors            int     `json:"errors"`
	FirstError        string  `json:"first_error,omitempty"`
	CallsPerSec       float64 `json:"calls_per_s"`
	P50Micros         float64 `json:"p50_us"`
	P99Micros         float64 `json:"p99_us"`
	CPUMicros         float64 `json:"cpu_us_per_call,omitempty"`
	IdleMiB           float64 `json:"idle_private_mib,omitempty"`
	BeforeSessionsMiB float64 `json:"before_sessions_private_mib,omitempty"`
	AfterSessionsMiB  float64 `json:"after_sessions_private_mib,omitempty"`
	BeforeLoadMiB     float64 `json:"before_load_private_mib,omitempty"`
	PeakMiB           float64 `json:"peak_private_mib,omitempty"`
	FirstListMillis   float64 `json:"first_list_ms"`
}

// addLoad fills in what came of the measured calls.
func (r *report) addLoad(result loadResult, before, after resourceUsage) {
	r.Calls = len(result.latencies)
	r.CallsPerSec = tenths(float64(r.Calls) / result.elapsed.Seconds())
	r.P50Micros = tenths(result.percentile(0.50).Seconds() * 1e6)
	r.P99Micros = tenths(result.percentile(0.99).Seconds() * 1e6)
	r.BeforeLoadMiB, r.PeakMiB = mebibytes(before.privateKiB), mebibytes(peakPrivateKiB(before, after))
	if r.Calls > 0 {
		r.CPUMicros = float64((after.cpu-before.cpu).Nanoseconds()/int64(r.Calls)) / 1e3
	}
	r.addErrors(result)
}

func (r *report) addErrors(result loadResult) {
	r.Errors += result.errors
	if r.FirstError == "" && result.firstError != nil {
		r.FirstError = result.firstError.Error()
	}
}

func mebibytes(kib int) float64 { return tenths(float64(kib) / 1024) }

func (r report) print() error { return json.NewEncoder(os.Stdout).Encode(r) }

func tenths(x float64) float64 { return math.Round(x*10) / 10 }
