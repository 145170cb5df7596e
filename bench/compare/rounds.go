package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// startsPerRound is how many cold starts make one sample, since a single one is short and noisy.
const startsPerRound = 5

// What became of a gateway in a row.
const (
	statusOK          = "ok"
	statusUnsupported = "unsupported"
	statusFailed      = "failed"
)

// A cell is one gateway's result in one row. Only an ok cell has figures.
type cell struct {
	Gateway string    `json:"gateway"`
	Status  string    `json:"status"`
	Reason  string    `json:"reason,omitempty"`
	Samples []float64 `json:"samples,omitempty"` // one a round, in the row's unit
	Bases   []float64 `json:"bases,omitempty"`   // what each sample is divided by, if by anything
	Figure  *spread   `json:"figure,omitempty"`
}

type spread struct {
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

type rowResult struct {
	ID     string `json:"id"`
	Group  string `json:"group"`
	Title  string `json:"title"`
	Target string `json:"target,omitempty"`
	Unit   string `json:"unit,omitempty"`
	Cells  []cell `json:"cells"`
}

// measureRow lets the gateways take turns, and starts each round with the next
// one, so that neither drift nor a place in the order favours any.
func (b *bench) measureRow(ctx context.Context, r row, gateways []gateway) rowResult {
	result := rowResult{ID: r.id, Group: r.group, Title: r.title, Target: r.target, Unit: r.unit}
	if r.group == groupGrowth {
		result.Cells = []cell{b.measureGrowth(ctx, r)}
		return result
	}
	gateways = slices.DeleteFunc(slices.Clone(gateways), func(g gateway) bool { return !g.inTable(r.group) })
	cells := make([]cell, len(gateways))
	for i, g := range gateways {
		cells[i] = cell{Gateway: g.Name, Status: statusOK}
		if reason := g.skipReason(r); reason != "" {
			cells[i].Status, cells[i].Reason = statusUnsupported, reason
		}
	}
	for round := range b.opts.rounds {
		b.announce(r, round)
		for turn := range gateways {
			if i := (round + turn) % len(gateways); cells[i].Status == statusOK && ctx.Err() == nil {
				b.addSample(ctx, r, gateways[i], &cells[i])
			}
		}
	}
	for i := range cells {
		if r.group == groupSpeed {
			cells[i].divideBy(cells[0])
		}
		cells[i].summarize()
	}
	result.Cells = cells
	return result
}

func (b *bench) announce(r row, round int) {
	fmt.Fprintf(b.progress, "%s: round %d of %d\n", r.id, round+1, b.opts.rounds)
}

func (b *bench) addSample(ctx context.Context, r row, g gateway, c *cell) {
	sample, err := b.sample(ctx, r, g, r.setup)
	if err == nil && r.group == groupScaling {
		var base float64
		base, err = b.sample(ctx, r, g, r.base)
		c.Bases = append(c.Bases, base)
	}
	switch {
	case err == nil:
		c.Samples = append(c.Samples, sample)
	case errors.Is(err, errNeverReady) && len(c.Samples) == 0 && !g.isMaitre() && g.kind != kindFloor:
		*c = cell{Gateway: g.Name, Status: statusUnsupported, Reason: err.Error()}
	default:
		*c = cell{Gateway: g.Name, Status: statusFailed, Reason: err.Error()}
	}
}

func (b *bench) sample(ctx context.Context, r row, g gateway, s setup) (float64, error) {
	figures := make([]float64, 1)
	if r.coldStart {
		figures = make([]float64, startsPerRound)
	}
	for i := range figures {
		measured, err := b.load(ctx, g, s)
		if err != nil {
			return 0, err
		}
		figures[i] = r.figure(measured)
		if figures[i] <= 0 && r.group != groupMemory {
			return 0, errors.New("mcpload reported no figure: it could not read the gateway's CPU clock")
		}
	}
	return median(figures), nil
}

func (c *cell) divideBy(floor cell) {
	switch {
	case c.Status != statusOK:
	case floor.Status != statusOK:
		*c = cell{Gateway: c.Gateway, Status: statusFailed, Reason: "the floor failed"}
	default:
		c.Bases = floor.Samples
	}
}

// summarize divides each sample by the base of its own round, and sums the rounds up.
func (c *cell) summarize() {
	if len(c.Samples) == 0 {
		return
	}
	figures := slices.Clone(c.Samples)
	for i := range min(len(figures), len(c.Bases)) {
		figures[i] /= c.Bases[i]
	}
	c.Figure = &spread{median(figures), slices.Min(figures), slices.Max(figures)}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
