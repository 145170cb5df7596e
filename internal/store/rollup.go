package store

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"time"
)

// Rollups let stats answer without reading calls. A batch of calls adds one row
// for each minute that it touches, however many tools it names. Rows are merged
// when a stretch has many, and into longer stretches as they age, so that a
// reader meets a few hundred.

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour

	rowsPerStretch = 8 // more are merged into one
)

// tiers says for how many seconds each span is kept before it gives way to the next.
var tiers = [...]struct{ span, keep int64 }{{minute, 2 * hour}, {10 * minute, 25 * hour}, {hour, 8 * day}, {span: day}}

// A stretch is the time that one row covers, in Unix seconds.
type stretch struct{ start, span, ripeAt int64 }

// stretchOf returns where a moment belongs, given its age. The stretches that
// make up a longer one all ripen together.
func stretchOf(at, now int64) stretch {
	for i, tier := range tiers[:len(tiers)-1] {
		longer := tiers[i+1].span
		if ripeAt := at - at%longer + longer + tier.keep; now < ripeAt {
			return stretch{at - at%tier.span, tier.span, ripeAt}
		}
	}
	return stretch{at - at%day, day, math.MaxInt64}
}

// A rollupKey is one config's stretch.
type rollupKey struct {
	config string
	stretch
}

// pendingRollups are rows that have yet to be written.
type pendingRollups struct {
	now       int64
	stretches map[rollupKey]Tallies[Kind]
}

func (p pendingRollups) at(config string, moment int64) Tallies[Kind] {
	key := rollupKey{config, stretchOf(moment, p.now)}
	if p.stretches[key] == nil {
		p.stretches[key] = Tallies[Kind]{}
	}
	return p.stretches[key]
}

// rollUp adds calls to the rollups.
func rollUp(ctx context.Context, tx *sql.Tx, calls []Call) error {
	return rollUpAt(ctx, tx, calls, time.Now())
}

func rollUpAt(ctx context.Context, tx *sql.Tx, calls []Call, now time.Time) error {
	p := pendingRollups{now.Unix(), map[rollupKey]Tallies[Kind]{}}
	for i := range calls {
		p.at(calls[i].Config, calls[i].Time.Unix()).Of(kindOf(&calls[i])).count(&calls[i])
	}
	if err := p.take(ctx, tx, `ripe_at <= $1`, p.now); err != nil {
		return err
	}
	for s, tallies := range p.stretches {
		const crowded = `start_at = $1 AND span = $2 AND config = $3 AND
			(SELECT COUNT(*) FROM rollups WHERE start_at = $1 AND span = $2 AND config = $3) >= $4`
		if err := p.take(ctx, tx, crowded, s.start, s.span, s.config, rowsPerStretch); err != nil {
			return err
		}
		const insert = `INSERT INTO rollups (start_at, span, ripe_at, tallies, config) VALUES ($1, $2, $3, $4, $5)`
		if _, err := tx.ExecContext(ctx, insert, s.start, s.span, s.ripeAt, encodeRollup(tallies), s.config); err != nil {
			return err
		}
	}
	return nil
}

// take moves the rows that meet a condition out of the table and into p.
func (p pendingRollups) take(ctx context.Context, tx *sql.Tx, condition string, values ...any) error {
	rows, err := tx.QueryContext(ctx, `DELETE FROM rollups WHERE `+condition+` RETURNING config, start_at, tallies`, values...) //nolint:gosec // the conditions are constants
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var config string
		var start int64
		var data sql.RawBytes
		if err := rows.Scan(&config, &start, &data); err != nil {
			return err
		}
		into := p.at(config, start)
		// The rest of a damaged row is dropped: an error here would refuse every later call.
		_ = decodeRollup(data, func(kind *Kind, tally *Tally) { into.Of(*kind).Merge(tally) })
	}
	return rows.Err()
}

// Grain returns the length of the stretch that a moment is counted in, now: a
// minute if it is recent, and up to a day. Stretches start at its multiples, in UTC.
func Grain(at, now time.Time) time.Duration {
	return time.Duration(stretchOf(at.Unix(), now.Unix()).span) * time.Second
}

// Rollups visits the tallies of each stretch that starts at from or later, with
// that start in Unix seconds. A Kind may come many times. visit must keep neither pointer.
// config selects as in a CallFilter.
func (s *Store) Rollups(ctx context.Context, config string, from time.Time, visit func(start int64, kind *Kind, tally *Tally)) error {
	ids, err := s.readScope(ctx, config)
	if err != nil {
		return s.named(err)
	}
	where := &callConditions{}
	where.add("start_at >= %s", from.Unix())
	where.within(ids)
	rows, err := s.reader.QueryContext(ctx, fmt.Sprintf(`SELECT start_at, tallies FROM rollups WHERE %s`, where), where.values...)
	if err != nil {
		return s.named(err)
	}
	defer rows.Close()
	for rows.Next() {
		var start int64
		var data sql.RawBytes
		if err := rows.Scan(&start, &data); err != nil {
			return s.named(err)
		}
		if err := decodeRollup(data, func(kind *Kind, tally *Tally) { visit(start, kind, tally) }); err != nil {
			return s.named(err)
		}
	}
	return s.named(rows.Err())
}
