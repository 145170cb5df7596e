package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

var errSkipped = errors.New("the benchmark was skipped")

// growthRows names Go benchmarks that have the parts 1000 and 10000.
func growthRows() []row {
	growth := func(id, title, pkg, benchmark string) row {
		return row{id: id, group: groupGrowth, title: title, target: "about 10", unit: "ms", pkg: pkg, benchmark: benchmark}
	}
	return []row{
		growth("menu", "Building a menu", "internal/menu", "BenchmarkBuild"),
		growth("lint", "Linting", "internal/menu/lint", "BenchmarkCheck"),
		growth("index", "Indexing for search", "internal/tools/search", "BenchmarkIndexing"),
	}
}

// measureGrowth measures the checkout's source, whatever -maitre says.
func (b *bench) measureGrowth(ctx context.Context, r row) cell {
	c := cell{Gateway: kindMaitre, Status: statusOK}
	tests := filepath.Join(b.dir, r.id+".test")
	_, err := b.output(ctx, nil, "go", "test", "-c", "-o", tests, module+"/"+r.pkg)
	for round := 0; round < b.opts.rounds && err == nil; round++ {
		b.announce(r, round)
		var small, large float64
		small, large, err = b.runBenchmark(ctx, tests, r)
		c.Bases, c.Samples = append(c.Bases, small), append(c.Samples, large)
	}
	switch {
	case errors.Is(err, errSkipped):
		return cell{Gateway: kindMaitre, Status: statusUnsupported, Reason: err.Error()}
	case err != nil:
		return cell{Gateway: kindMaitre, Status: statusFailed, Reason: err.Error()}
	}
	c.summarize()
	return c
}

// runBenchmark returns the milliseconds that both sizes take, from one process.
func (b *bench) runBenchmark(ctx context.Context, tests string, r row) (small, large float64, err error) {
	cmd := exec.CommandContext(ctx, tests, "-test.v", "-test.run=^$", "-test.bench=^"+r.benchmark+"$", "-test.benchtime="+b.opts.duration.String())
	cmd.Dir = filepath.Join(b.root, r.pkg)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return 0, 0, fmt.Errorf("%w: %s", err, out)
	}
	return parseBenchmark(string(out), r.benchmark)
}

func parseBenchmark(out, benchmark string) (small, large float64, err error) {
	millis := map[string]float64{}
	previous := ""
	for line := range strings.Lines(out) {
		if strings.Contains(line, "--- SKIP") {
			return 0, 0, fmt.Errorf("%w: %s", errSkipped, strings.TrimSpace(previous))
		}
		previous = line
		var name string
		var iterations, nanos float64
		if _, err := fmt.Sscanf(line, "%s %f %f ns/op", &name, &iterations, &nanos); err == nil {
			name, _, _ = strings.Cut(name, "-") // the number of CPUs follows
			millis[name] = nanos / 1e6
		}
	}
	small, large = millis[benchmark+"/1000"], millis[benchmark+"/10000"]
	if small == 0 || large == 0 {
		return 0, 0, fmt.Errorf("%s gave no times for 1000 and 10000: %s", benchmark, out)
	}
	return small, large, nil
}
