package store

import (
	"context"
	"database/sql"
	"time"
)

// A Replica is a maitre process that shares this store, and the address at which the others reach it.
type Replica struct{ ID, Address string }

// PutReplica lists a replica until the given time, and clears away those that have expired.
func (s *Store) PutReplica(ctx context.Context, r Replica, until time.Time) error {
	return s.wrapErr(s.write(ctx, func(tx *sql.Tx) error {
		const put = `INSERT INTO replicas (id, address, expires_at) VALUES ($1, $2, $3)
			ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`
		if _, err := tx.ExecContext(ctx, put, r.ID, r.Address, until.UnixMicro()); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM replicas WHERE expires_at < $1`, time.Now().UnixMicro())
		return err
	}))
}

// RemoveReplica takes a replica off the list.
func (s *Store) RemoveReplica(ctx context.Context, id string) error {
	return s.exec(ctx, `DELETE FROM replicas WHERE id = $1`, id)
}

// Replicas returns the listed replicas, the most recent heartbeat first.
func (s *Store) Replicas(ctx context.Context) ([]Replica, error) {
	fields := func(r *Replica) []any { return []any{&r.ID, &r.Address} }
	replicas, err := selectAll(ctx, s.reader, fields, `SELECT id, address FROM replicas ORDER BY expires_at DESC`)
	return replicas, s.wrapErr(err)
}
