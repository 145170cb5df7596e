package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// HoldPins says that these definitions await approval, until the given time unless it is said again.
// It does not wait for SQLite's lock.
func (s *Store) HoldPins(ctx context.Context, owner PinOwner, held []Mismatch, until time.Time) error {
	return s.wrapErr(s.tryWrite(ctx, func(tx *sql.Tx) error {
		const hold = `INSERT INTO held_pins (identity, digest, definition, held_until) VALUES ($1, $2, $3, $4)
			ON CONFLICT (identity, digest) DO UPDATE SET held_until = excluded.held_until`
		for _, pin := range held {
			if _, err := tx.ExecContext(ctx, hold, owner.Identity, pin.Digest, string(pin.Definition), until.UnixMicro()); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM held_pins WHERE held_until < $1`, time.Now().UnixMicro())
		return err
	}))
}

// HeldPins returns the definitions that some running maitre withholds.
func (s *Store) HeldPins(ctx context.Context, owner PinOwner) ([]wire.Value, error) {
	const query = `SELECT definition FROM held_pins WHERE identity = $1 AND held_until >= $2 ORDER BY digest`
	definitions, err := selectAll(ctx, s.reader, func(v *wire.Value) []any { return []any{(*[]byte)(v)} }, query, owner.Identity, time.Now().UnixMicro())
	return definitions, s.wrapErr(err)
}
