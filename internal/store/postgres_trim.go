package store

import (
	"context"
	"database/sql"
)

const (
	sizeSamples  = 256
	rowOverhead  = 200 // bytes of a call besides its three long texts, with its index entry
	idsPerDelete = 8192
)

// trimPostgres is TrimCalls for a database whose files do not shrink: autovacuum
// reuses their room. So the bound is on the calls that are left, weighed by a sample.
func (s *Store) trimPostgres(ctx context.Context, maxSize int64) (more bool, err error) {
	var onDisk, oldest, newest int64
	const ends = `SELECT pg_total_relation_size('calls'), COALESCE(MIN(id), 0), COALESCE(MAX(id), 0) FROM calls`
	if err := s.reader.QueryRowContext(ctx, ends).Scan(&onDisk, &oldest, &newest); err != nil || onDisk <= maxSize {
		return false, err
	}
	const weigh = `SELECT COALESCE(MAX(size), 0) > $4, COALESCE(MIN(id) FILTER (WHERE size <= $4 - $4 / 10), $1) FROM (
		SELECT id, CAST(SUM($5 + pg_column_size(error) + pg_column_size(arguments) + pg_column_size(result))
			OVER (ORDER BY id DESC) * $3 AS BIGINT) AS size
		FROM calls WHERE id = ANY (ARRAY(SELECT generate_series(CAST($1 AS BIGINT), $2, -CAST($3 AS BIGINT))))) AS sample`
	var over bool
	var keep int64
	step := (newest-oldest)/sizeSamples + 1
	if err := s.reader.QueryRowContext(ctx, weigh, newest, oldest, step, maxSize, rowOverhead).Scan(&over, &keep); err != nil || !over {
		return false, err
	}
	more, keep = keep > oldest+idsPerDelete, min(keep, oldest+idsPerDelete)
	return more, s.write(ctx, func(tx *sql.Tx) error { return removeBefore(ctx, tx, keep) })
}
