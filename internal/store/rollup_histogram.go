package store

import (
	"cmp"
	"math"
	"slices"
)

const (
	growth    = 1.04 // keeps every duration within 2% of its bin's
	binCount  = 704  // the last stands for ten days or more
	maxListed = 128
)

// A bin counts the calls that took about growth^index microseconds.
type bin struct{ index, count uint32 }

func binOf(micros int64) uint32 {
	return uint32(min(math.Round(math.Log(float64(max(micros, 1)))/math.Log(growth)), binCount-1))
}

func (b bin) micros() int64 { return int64(math.Round(math.Pow(growth, float64(b.index)))) }

// A histogram of latencies is a sparse list while it is small, as most are, and then a dense array.
type histogram struct {
	listed  []bin // in any order, and an index may repeat
	indexed *[binCount]uint32
}

func (h *histogram) merge(other *histogram) {
	if h.indexed == nil {
		if other.indexed == nil && len(h.listed)+len(other.listed) <= maxListed {
			h.listed = append(h.listed, other.listed...)
			return
		}
		sparse := h.listed
		h.listed, h.indexed = nil, new([binCount]uint32)
		h.merge(&histogram{listed: sparse})
	}
	for _, b := range other.listed {
		h.indexed[b.index] += b.count
	}
	if other.indexed != nil {
		for index, count := range other.indexed {
			h.indexed[index] += count
		}
	}
}

// bins returns those in use, each once, in rising order.
func (h *histogram) bins() (bins []bin) {
	if h.indexed != nil {
		for index := range uint32(binCount) {
			if count := h.indexed[index]; count > 0 {
				bins = append(bins, bin{index, count})
			}
		}
		return bins
	}
	sorted := slices.Clone(h.listed)
	slices.SortFunc(sorted, func(a, b bin) int { return cmp.Compare(a.index, b.index) })
	bins = sorted[:0]
	for _, b := range sorted {
		if last := len(bins) - 1; last >= 0 && bins[last].index == b.index {
			bins[last].count += b.count
		} else {
			bins = append(bins, b)
		}
	}
	return bins
}
