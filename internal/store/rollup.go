package store

import (
	"context"
	"database/sql"
	"math"
	"time"
)

// Rollups let stats answer without reading calls. A batch of calls adds one row
// for each minute that it touches, however many tools it names. Rows are merged
// when a bucket has many, and into longer buckets as they age, so that a
// reader meets a few hundred.

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour

	rowsPerBucket = 8 // more are merged into one
)

// tiers says for how many seconds each span is kept before it gives way to the next.
var tiers = [...]struct{ span, keep int64 }{{minute, 2 * hour}, {10 * minute, 25 * hour}, {hour, 8 * day}, {span: day}}

// A bucket is the interval that one row covers, and when it is merged into a longer one, in Unix seconds.
type bucket struct{ start, span, mergeAt int64 }

// bucketOf returns where a moment belongs, given its age. The buckets that
// make up a longer one are all merged into it at the same time.
func bucketOf(at, now int64) bucket {
	for i, tier := range tiers[:len(tiers)-1] {
		longer := tiers[i+1].span
		if mergeAt := at - at%longer + longer + tier.keep; now < mergeAt {
			return bucket{at - at%tier.span, tier.span, mergeAt}
		}
	}
	return bucket{at - at%day, day, math.MaxInt64}
}

// A rollupKey is one config's bucket.
type rollupKey struct {
	config string
	bucket
}

// pendingRollups are rows that have yet to be written.
type pendingRollups struct {
	now     int64
	buckets map[rollupKey]Tallies[Kind]
}

func (p pendingRollups) at(config string, moment int64) Tallies[Kind] {
	key := rollupKey{config, bucketOf(moment, p.now)}
	if p.buckets[key] == nil {
		p.buckets[key] = Tallies[Kind]{}
	}
	return p.buckets[key]
}

// rollUpAt adds calls to the rollups, and merges the rows that are due at now.
func rollUpAt(ctx context.Context, tx *sql.Tx, calls []Call, now time.Time) error {
	p := pendingRollups{now.Unix(), map[rollupKey]Tallies[Kind]{}}
	for i := range calls {
		p.at(calls[i].Config, calls[i].Time.Unix()).Of(kindOf(&calls[i])).count(&calls[i])
	}
	if err := p.take(ctx, tx, `ripe_at <= $1`, p.now); err != nil {
		return err
	}
	for s, tallies := range p.buckets {
		const crowded = `start_at = $1 AND span = $2 AND config = $3 AND
			(SELECT COUNT(*) FROM rollups WHERE start_at = $1 AND span = $2 AND config = $3) >= $4`
		if err := p.take(ctx, tx, crowded, s.start, s.span, s.config, rowsPerBucket); err != nil {
			return err
		}
		const insert = `INSERT INTO rollups (start_at, span, ripe_at, tallies, config) VALUES ($1, $2, $3, $4, $5)`
		if _, err := tx.ExecContext(ctx, insert, s.start, s.span, s.mergeAt, encodeRollup(tallies), s.config); err != nil {
			return err
		}
	}
	return nil
}

// take moves the rows that meet a condition out of the table and into p.
func (p pendingRollups) take(ctx context.Context, tx *sql.Tx, condition string, values ...any) error {
	return eachRow(ctx, tx, `DELETE FROM rollups WHERE `+condition+` RETURNING config, start_at, tallies`, values, func(rows *sql.Rows) error {
		var config string
		var start int64
		var data sql.RawBytes
		if err := rows.Scan(&config, &start, &data); err != nil {
			return err
		}
		into := p.at(config, start)
		// The rest of a damaged row is dropped: an error here would refuse every later call.
		_ = decodeRollup(data, func(kind *Kind, tally *Tally) { into.Of(*kind).Merge(tally) })
		return nil
	})
}

// Grain returns the length of the bucket that a moment is counted in, now: a
// minute if it is recent, and up to a day. Buckets start at its multiples, in UTC.
func Grain(at, now time.Time) time.Duration {
	return time.Duration(bucketOf(at.Unix(), now.Unix()).span) * time.Second
}

// Rollups visits the tallies of each bucket that starts at from or later, with
// that start in Unix seconds. A Kind may come many times. visit must keep neither pointer.
// config selects as in a CallFilter.
func (s *Store) Rollups(ctx context.Context, config string, from time.Time, visit func(start int64, kind *Kind, tally *Tally)) error {
	ids, err := s.readScope(ctx, config)
	if err != nil {
		return s.wrapErr(err)
	}
	where := &callConditions{}
	where.add("start_at >= %s", from.Unix())
	where.within(ids)
	return s.wrapErr(eachRow(ctx, s.reader, `SELECT start_at, tallies FROM rollups WHERE `+where.String(), where.values, func(rows *sql.Rows) error {
		var start int64
		var data sql.RawBytes
		if err := rows.Scan(&start, &data); err != nil {
			return err
		}
		return decodeRollup(data, func(kind *Kind, tally *Tally) { visit(start, kind, tally) })
	}))
}
