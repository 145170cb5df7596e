package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// workload makes one call, checks the reply and returns the call's latency.
type workload func(ctx context.Context) (time.Duration, error)

// newWorkload prepares the workload that the options name. It fails if tools,
// the gateway's current list, is not yet all that the workload needs.
func newWorkload(s *sessions, tools []string, opts runOptions) (workload, error) {
	if err := checkSampleCount(tools, opts.tools); err != nil {
		return nil, err
	}
	// Gateways prefix tool names, so only the end of a name is known.
	wanted := "echo"
	if opts.workload == "blob" {
		wanted = "blob"
	}
	i := slices.IndexFunc(tools, func(name string) bool { return strings.HasSuffix(name, wanted) })
	if i < 0 {
		return nil, fmt.Errorf("none of the %d tools has a name ending in %q", len(tools), wanted)
	}
	switch opts.workload {
	case "blob":
		return blobWorkload(s, tools[i], opts.blobBytes, opts.tenant), nil
	case "list":
		return listWorkload(s, opts.tools), nil
	}
	return echoWorkload(s, tools[i], opts.tenant), nil
}

func echoWorkload(s *sessions, tool, tenant string) workload {
	var calls atomic.Uint64
	return func(ctx context.Context) (time.Duration, error) {
		text := fmt.Sprintf("echo number %d", calls.Add(1))
		got, latency, err := s.next().callTool(ctx, tool, fmt.Sprintf(`{"text":%q}`, text))
		if want := text + tenant; err == nil && got != want {
			err = fmt.Errorf("echo returned %.200q, want %q", got, want)
		}
		return latency, err
	}
}

func blobWorkload(s *sessions, tool string, size int, tenant string) workload {
	want := strings.Repeat(blobLine, size/len(blobLine)+1)[:size] + tenant
	return func(ctx context.Context) (time.Duration, error) {
		got, latency, err := s.next().callTool(ctx, tool, fmt.Sprintf(`{"bytes":%d}`, size))
		if err == nil && got != want {
			err = fmt.Errorf("the blob changed: got %d bytes, want %d", len(got), len(want))
		}
		return latency, err
	}
}

func listWorkload(s *sessions, samples int) workload {
	return func(ctx context.Context) (time.Duration, error) {
		tools, latency, err := s.next().listTools(ctx)
		if err == nil {
			err = checkSampleCount(tools, samples)
		}
		return latency, err
	}
}

func checkSampleCount(tools []string, want int) error {
	got := 0
	for _, name := range tools {
		if strings.Contains(name, sampleMarker) {
			got++
		}
	}
	if got != want {
		return fmt.Errorf("the list has %d sample tools, want %d (see -tools)", got, want)
	}
	return nil
}
