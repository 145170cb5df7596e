package stats

import (
	"context"
	"time"

	"github.com/maitre-mcp/maitre/internal/history/calllog"
	"github.com/maitre-mcp/maitre/internal/store"
)

// Activity is the selected calls in total and over time.
type Activity struct {
	// From is the query's Since, moved back to the grain at which calls of that age
	// are kept. Without a Since, it is where the first call was counted.
	From        time.Time `json:"from"`
	To          time.Time `json:"to"`
	Total       Figures   `json:"total"`
	StepSeconds int64     `json:"step_seconds"`
	Timeline    []Step    `json:"timeline"` // without gaps, oldest first
}

// A Step is one interval of the timeline: the calls that began within StepSeconds of its time.
type Step struct {
	Time time.Time `json:"time"`
	Figures
}

const (
	maxSteps = 100
	day      = 24 * time.Hour
)

// ReadActivity gives the part of a report that needs no menu.
func ReadActivity(ctx context.Context, db *store.Store, q Query) (*Activity, error) {
	return scan(ctx, db, q, func(*store.Kind, *store.Tally) {})
}

// scan also shows visit the selected callers' tallies, for any tool.
func scan(ctx context.Context, db *store.Store, q Query, visit func(*store.Kind, *store.Tally)) (*Activity, error) {
	now := time.Now().UTC().Truncate(time.Second)
	from := q.Since.UTC().Truncate(store.Grain(q.Since, now))
	buckets := store.Tallies[int64]{}
	err := db.Rollups(ctx, q.Config, from, func(start int64, kind *store.Kind, tally *store.Tally) {
		if !q.hasCaller(kind) || kind.Tool == calllog.Sampling {
			return
		}
		visit(kind, tally)
		if q.hasTool(kind.Server, kind.Tool) {
			buckets.Of(start).Merge(tally)
		}
	})
	if err != nil {
		return nil, err
	}
	first, last := now.Unix(), now.Unix()
	for start := range buckets {
		first, last = min(first, start), max(last, start) // a clock may have been set back
	}
	if q.Since.IsZero() {
		from = time.Unix(first, 0).UTC()
	}
	a := &Activity{From: from, To: now}
	a.fill(buckets, min(from.Unix(), first), last)
	return a, nil
}

func (a *Activity) fill(buckets store.Tallies[int64], first, last int64) {
	step := stepFor(last-first, store.Grain(time.Unix(first, 0), a.To))
	first -= first % step
	steps := make([]store.Tally, (last-first)/step+1)
	var total store.Tally
	for start, tally := range buckets {
		steps[(start-first)/step].Merge(tally)
		total.Merge(tally)
	}
	a.Total, a.StepSeconds = figuresOf(&total), step
	for i := range steps {
		a.Timeline = append(a.Timeline, Step{time.Unix(first+int64(i)*step, 0).UTC(), figuresOf(&steps[i])})
	}
}

// stepFor returns a round number of seconds that divides a period into few enough steps, and splits no grain.
func stepFor(seconds int64, grain time.Duration) int64 {
	for _, step := range []time.Duration{time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour} {
		if length := int64(step.Seconds()); step%grain == 0 && seconds/length < maxSteps {
			return length
		}
	}
	oneDay := int64(day.Seconds())
	return (seconds/oneDay/maxSteps + 1) * oneDay
}
