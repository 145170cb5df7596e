package main

import (
	"errors"
	"testing"
)

func TestEachRoundIsDividedByItsOwnFloor(t *testing.T) {
	c := cell{Status: statusOK, Samples: []float64{20, 90, 8}}
	c.divideBy(cell{Status: statusOK, Samples: []float64{10, 30, 1}})
	c.summarize()
	if want := (spread{Median: 3, Min: 2, Max: 8}); *c.Figure != want {
		t.Errorf("got %v, want %v", *c.Figure, want)
	}
}

func TestParseBenchmark(t *testing.T) {
	small, large, err := parseBenchmark("BenchmarkX/1000\nBenchmarkX/1000-2 \t 9\t 2000000 ns/op\t 5 B/op\nBenchmarkX/10000 \t 1\t 25000000 ns/op\n", "BenchmarkX")
	if small != 2 || large != 25 || err != nil {
		t.Errorf("got %v and %v, %v", small, large, err)
	}
	if _, _, err := parseBenchmark("    x_test.go:1: no data\n--- SKIP: BenchmarkX\n", "BenchmarkX"); !errors.Is(err, errSkipped) {
		t.Errorf("a skip gave %v", err)
	}
}
