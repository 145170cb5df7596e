package store

import (
	"context"
	"database/sql"
	"time"
)

const (
	// Pruning goes in short transactions, so that other processes can write between them.
	blocksPerPrune = 32
	// leastUnownedAge is how long calls that have no config are kept at least.
	leastUnownedAge = 30 * 24 * time.Hour

	inBlock = `id >= CAST($1 AS BIGINT) * 256 AND id < (CAST($1 AS BIGINT) + 1) * 256`
	// callBytes allows 200 for all but the three long texts.
	callBytes = `(200 + octet_length(error) + octet_length(arguments) + octet_length(result))`
)

// PruneCalls removes a config's calls that began before the given time, and gives their room back.
// Calls that have no config go once they are too old for every config.
// It does a bounded amount of work, and reports whether more is left.
func (s *Store) PruneCalls(ctx context.Context, config string, before time.Time) (more bool, err error) {
	ids, err := s.logScope(ctx, config)
	if err != nil {
		return false, s.wrapErr(err)
	}
	var ofConfig, unowned int
	err = s.tryWrite(ctx, func(tx *sql.Tx) (err error) {
		if more, err = sizeNewBlocks(ctx, tx); err != nil {
			return err
		}
		ofConfig, err = removeOlder(ctx, tx, ids, before)
		if err != nil || config == "" {
			return err
		}
		if err := ids.exec(ctx, tx, `UPDATE configs SET max_age = $1 WHERE id IN {scope}`, time.Since(before).Microseconds()); err != nil {
			return err
		}
		var longest int64
		if err := tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(max_age), 0) FROM configs`).Scan(&longest); err != nil {
			return err
		}
		unowned, err = removeOlder(ctx, tx, scope{""}, time.Now().Add(-max(leastUnownedAge, time.Duration(longest)*time.Microsecond)))
		return err
	})
	if err == nil && ofConfig+unowned > 0 {
		err = s.shrink(ctx)
	}
	return err == nil && (more || max(ofConfig, unowned) == blocksPerPrune), s.wrapErr(err)
}

// removeOlder returns how many blocks it has pruned.
func removeOlder(ctx context.Context, tx *sql.Tx, ids scope, before time.Time) (int, error) {
	find, args := ids.bind(`SELECT DISTINCT block FROM call_shares WHERE first_at < $1 AND config IN {scope} ORDER BY block LIMIT $2`,
		before.UnixMicro(), blocksPerPrune)
	blocks, err := column[int64](ctx, tx, find, args...)
	if err != nil {
		return 0, err
	}
	for _, block := range blocks {
		if err := ids.exec(ctx, tx, `DELETE FROM calls WHERE `+inBlock+` AND started_at < $2 AND config IN {scope}`, block, before.UnixMicro()); err != nil {
			return 0, err
		}
		if err := sizeBlock(ctx, tx, block); err != nil {
			return 0, err
		}
	}
	return len(blocks), ids.exec(ctx, tx, `DELETE FROM rollups WHERE start_at < $1 AND start_at + span <= $1 AND config IN {scope}`, before.Unix())
}

// TrimCalls removes a config's oldest calls if its share of the database is larger than maxSize bytes,
// until it has a tenth to spare. It does a bounded amount of work, and reports whether more is left.
func (s *Store) TrimCalls(ctx context.Context, config string, maxSize int64) (more bool, err error) {
	if size, err := s.sizeOnDisk(ctx); err != nil || size <= maxSize {
		return false, s.wrapErr(err)
	}
	ids, err := s.logScope(ctx, config)
	if err != nil {
		return false, s.wrapErr(err)
	}
	err = s.tryWrite(ctx, func(tx *sql.Tx) (err error) {
		more, err = sizeNewBlocks(ctx, tx)
		if err != nil || more {
			return err
		}
		ofConfig, share, err := s.shareOf(ctx, tx, ids)
		if err != nil || share <= maxSize {
			return err
		}
		allowed := int64(float64(ofConfig) * 0.9 * float64(maxSize) / float64(share))
		more, err = removeOldest(ctx, tx, ids, ofConfig, allowed)
		return err
	})
	if err == nil {
		err = s.shrink(ctx)
	}
	return err == nil && more, s.wrapErr(err)
}

func (s *Store) sizeOnDisk(ctx context.Context) (size int64, err error) {
	if s.postgres {
		err = s.reader.QueryRowContext(ctx, `SELECT pg_total_relation_size('calls')`).Scan(&size)
	} else {
		size, _, err = fileSize(ctx, s.reader)
	}
	return size, err
}

// shareOf returns the bytes of a config's calls, and the part of the database that counts as theirs.
func (s *Store) shareOf(ctx context.Context, tx *sql.Tx, ids scope) (ofConfig, share int64, err error) {
	var all int64
	sum, args := ids.bind(`SELECT CAST(COALESCE(SUM(bytes) FILTER (WHERE config IN {scope}), 0) AS BIGINT),
		CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM call_shares`)
	// PostgreSQL's files do not shrink, so their size says nothing.
	if err := tx.QueryRowContext(ctx, sum, args...).Scan(&ofConfig, &all); err != nil || s.postgres || ofConfig == 0 {
		return ofConfig, ofConfig, err
	}
	size, free, err := fileSize(ctx, tx)
	return ofConfig, int64(float64(size-free) * float64(ofConfig) / float64(all)), err
}

// removeOldest brings the bytes of a config's calls down toward allowed. It never
// takes the newest call, since what fills the file may not be calls at all.
func removeOldest(ctx context.Context, tx *sql.Tx, ids scope, ofConfig, allowed int64) (removed bool, err error) {
	find, args := ids.bind(`SELECT DISTINCT block FROM call_shares WHERE config IN {scope} ORDER BY block LIMIT $1`, blocksPerPrune)
	blocks, err := column[int64](ctx, tx, find, args...)
	if err != nil {
		return false, err
	}
	const remove = `DELETE FROM calls WHERE id IN (SELECT id FROM
		(SELECT id, ` + callBytes + ` AS bytes, SUM(` + callBytes + `) OVER (ORDER BY id) AS so_far FROM calls WHERE ` + inBlock + ` AND config IN {scope})
		AS oldest WHERE so_far - bytes < CAST($2 AS BIGINT) AND so_far < CAST($3 AS BIGINT)) RETURNING ` + callBytes
	for _, block := range blocks {
		if ofConfig <= allowed {
			break
		}
		statement, args := ids.bind(remove, block, ofConfig-allowed, ofConfig)
		sizes, err := column[int64](ctx, tx, statement, args...)
		if err == nil {
			err = sizeBlock(ctx, tx, block)
		}
		if err != nil {
			return false, err
		}
		for _, size := range sizes {
			ofConfig, removed = ofConfig-size, true
		}
	}
	return removed, nil
}

// sizeNewBlocks brings call_shares up to date, or reports that more is left. Doing
// so here costs a batch of calls nothing, and covers the calls that an older release adds.
func sizeNewBlocks(ctx context.Context, tx *sql.Tx) (more bool, err error) {
	const find = `SELECT DISTINCT block FROM call_blocks WHERE block >= (SELECT COALESCE(MAX(block), 0) FROM call_shares) ORDER BY block LIMIT $1`
	blocks, err := column[int64](ctx, tx, find, blocksPerPrune)
	for _, block := range blocks {
		if err == nil {
			err = sizeBlock(ctx, tx, block)
		}
	}
	return len(blocks) == blocksPerPrune, err
}

// sizeBlock rewrites a block's shares from its calls, and forgets the block if it has none.
func sizeBlock(ctx context.Context, tx *sql.Tx, block int64) error {
	for _, statement := range []string{
		`DELETE FROM call_shares WHERE block = $1`,
		`INSERT INTO call_shares (block, config, first_at, bytes)
			SELECT CAST($1 AS BIGINT), config, MIN(started_at), SUM(` + callBytes + `) FROM calls WHERE ` + inBlock + ` GROUP BY config`,
		`DELETE FROM call_blocks WHERE block = $1 AND NOT EXISTS (SELECT 1 FROM call_shares WHERE block = $1)`,
	} {
		if _, err := tx.ExecContext(ctx, statement, block); err != nil {
			return err
		}
	}
	return nil
}
