package eval

import "time"

// An ETA estimates the time that a phase has left.
type ETA struct {
	last       Progress
	since      time.Time
	doneBefore int // of this phase, by the time of since
}

// Left takes each progress in turn. It returns 0 until it can tell.
func (t *ETA) Left(p Progress, now time.Time) time.Duration {
	// Resumed answers take no time, so they say nothing about the time that is left.
	if p.Phase != t.last.Phase || p.Resumed != t.last.Resumed {
		t.since, t.doneBefore = now, p.Done
	}
	t.last = p
	if timed := p.Done - t.doneBefore; timed > 1 {
		return now.Sub(t.since) / time.Duration(timed) * time.Duration(p.Total-p.Done)
	}
	return 0
}
