package store

import (
	"context"
	"database/sql"
	"time"
)

// Pruning goes in short transactions, so that other processes can write between them.
const (
	blocksPerPrune = 32
	callsPerTrim   = 32
	trimsPerPrune  = 256
)

// PruneCalls removes the calls that began before the given time, and gives their room back.
// It does a bounded amount of work, and reports whether more is left.
func (s *Store) PruneCalls(ctx context.Context, before time.Time) (more bool, err error) {
	const find = `SELECT COALESCE(MIN(block), 0), COALESCE(MAX(block), -1), COUNT(*) FROM
		(SELECT DISTINCT block FROM call_blocks WHERE first_at < $1 ORDER BY block LIMIT $2) AS old`
	var first, last, found int64
	cutoff := before.UnixMicro()
	if err := s.reader.QueryRowContext(ctx, find, cutoff, blocksPerPrune).Scan(&first, &last, &found); err != nil {
		return false, s.named(err)
	}
	err = s.write(ctx, func(tx *sql.Tx) error {
		for _, statement := range []string{
			`DELETE FROM calls WHERE id >= CAST($1 AS BIGINT) * 256 AND id < (CAST($2 AS BIGINT) + 1) * 256 AND started_at < $3`,
			`DELETE FROM call_blocks WHERE block BETWEEN $1 AND $2 AND last_at < $3`,
			`UPDATE call_blocks SET first_at = $3 WHERE block BETWEEN $1 AND $2 AND first_at < $3`,
		} {
			if _, err := tx.ExecContext(ctx, statement, first, last, cutoff); err != nil {
				return err
			}
		}
		return pruneRollups(ctx, tx, before)
	})
	if err == nil && found > 0 {
		err = s.shrink(ctx)
	}
	return err == nil && found == blocksPerPrune, s.named(err)
}

// TrimCalls removes the oldest calls if the database is larger than maxSize bytes, until
// it has a tenth to spare. It does a bounded amount of work, and reports whether more is left.
func (s *Store) TrimCalls(ctx context.Context, maxSize int64) (more bool, err error) {
	if s.postgres {
		more, err = s.trimPostgres(ctx, maxSize)
		return err == nil && more, s.named(err)
	}
	if size, _, err := fileSize(ctx, s.writer); err != nil || size <= maxSize {
		return false, s.named(err)
	}
	err = s.write(ctx, func(tx *sql.Tx) error {
		for range trimsPerPrune {
			size, free, err := fileSize(ctx, tx)
			if more = size-free > maxSize; err != nil || size-free <= maxSize-maxSize/10 {
				return err
			}
			if removed, err := removeOldest(ctx, tx); err != nil || !removed {
				more = false
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = s.shrink(ctx)
	}
	return err == nil && more, s.named(err)
}

// removeOldest never takes the newest call, since what fills the file may not be calls at all.
func removeOldest(ctx context.Context, tx *sql.Tx) (removed bool, err error) {
	var oldest, newest int64
	const ends = `SELECT COALESCE((SELECT MIN(id) FROM calls), 0), COALESCE((SELECT MAX(id) FROM calls), 0)`
	if err := tx.QueryRowContext(ctx, ends).Scan(&oldest, &newest); err != nil || oldest == newest {
		return false, err
	}
	return true, removeBefore(ctx, tx, oldest+min(callsPerTrim, (newest-oldest+7)/8))
}

// removeBefore removes the calls whose id is below keep.
func removeBefore(ctx context.Context, tx *sql.Tx, keep int64) error {
	if _, err := tx.ExecContext(ctx, `DELETE FROM calls WHERE id < $1`, keep); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM call_blocks WHERE block < $1`, keep/blockSize)
	return err
}
