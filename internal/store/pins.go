package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/maitre-mcp/maitre/internal/wire"
)

// A PinOwner is a server of a config. Pins belong to its Identity, and follow
// Config and Server when that changes.
type PinOwner struct {
	Config   string // the file's path; empty if there is no file, and so nothing to follow
	Server   string
	Identity string
}

// A Pin is one definition of a tool.
type Pin struct {
	Tool       string
	Digest     string // of Definition
	Definition wire.Value
}

// A Mismatch is a definition that is not among those accepted for its tool.
type Mismatch struct {
	Pin
	Accepted wire.Value // the one accepted last
}

// CheckPins accepts the tools in seen that have no pin yet, and returns those
// whose definition is not an accepted one. It is one transaction.
func (s *Store) CheckPins(ctx context.Context, owner PinOwner, seen []Pin) ([]Mismatch, error) {
	var mismatches []Mismatch
	err := s.write(ctx, func(tx *sql.Tx) error {
		if err := claimPins(ctx, tx, owner); err != nil {
			return err
		}
		accepted, latest, err := readPins(ctx, tx, owner)
		if err != nil {
			return err
		}
		var fresh []Pin
		for _, pin := range seen {
			digest, known := latest[pin.Tool]
			if !known {
				fresh = append(fresh, pin)
			} else if !accepted[pin.Digest] {
				var before []byte
				const query = `SELECT definition FROM pins WHERE identity = $1 AND digest = $2`
				if err := tx.QueryRowContext(ctx, query, owner.Identity, digest).Scan(&before); err != nil {
					return err
				}
				mismatches = append(mismatches, Mismatch{pin, before})
			}
		}
		return insertPins(ctx, tx, owner, fresh)
	})
	return mismatches, s.named(err)
}

// AcceptPins adds definitions to those accepted: all of them, or none.
func (s *Store) AcceptPins(ctx context.Context, pins map[PinOwner][]Pin) error {
	return s.named(s.write(ctx, func(tx *sql.Tx) error {
		for owner, list := range pins {
			if err := claimPins(ctx, tx, owner); err != nil {
				return err
			}
			if err := insertPins(ctx, tx, owner, list); err != nil {
				return err
			}
		}
		return nil
	}))
}

// CountPins returns how many definitions CheckPins would find accepted. It takes
// no lock, so it is the cheap way to notice an approval by another process.
func (s *Store) CountPins(ctx context.Context, owner PinOwner) (n int, err error) {
	const query = `SELECT COUNT(DISTINCT digest) FROM pins
		WHERE identity IN ($1, (SELECT identity FROM pin_owners WHERE config = $2 AND server = $3))`
	err = s.reader.QueryRowContext(ctx, query, owner.Identity, owner.Config, owner.Server).Scan(&n)
	return n, s.named(err)
}

// claimPins records the owner's identity, and brings along the pins of its last
// one. Otherwise an upgrade, which is when tools change, would be a first sight.
func claimPins(ctx context.Context, tx *sql.Tx, owner PinOwner) error {
	if owner.Config == "" {
		return nil
	}
	var last string
	const find = `SELECT identity FROM pin_owners WHERE config = $1 AND server = $2`
	err := tx.QueryRowContext(ctx, find, owner.Config, owner.Server).Scan(&last)
	if err != nil && !errors.Is(err, sql.ErrNoRows) || last == owner.Identity {
		return err
	}
	const record = `INSERT INTO pin_owners (config, server, identity) VALUES ($1, $2, $3)
		ON CONFLICT (config, server) DO UPDATE SET identity = excluded.identity`
	if _, err := tx.ExecContext(ctx, record, owner.Config, owner.Server, owner.Identity); err != nil || last == "" {
		return err
	}
	const carry = `INSERT INTO pins (identity, digest, tool, definition, accepted_at)
		SELECT $1, digest, tool, definition, accepted_at FROM pins WHERE identity = $2
		ON CONFLICT DO NOTHING`
	if _, err := tx.ExecContext(ctx, carry, owner.Identity, last); err != nil {
		return err
	}
	// A token that rotates every hour must not leave a copy behind each time.
	const drop = `DELETE FROM pins WHERE identity = $1 AND NOT EXISTS (SELECT 1 FROM pin_owners WHERE identity = $1)`
	_, err = tx.ExecContext(ctx, drop, last)
	return err
}

// readPins returns the accepted digests, and the latest of each tool.
func readPins(ctx context.Context, tx *sql.Tx, owner PinOwner) (accepted map[string]bool, latest map[string]string, err error) {
	rows, err := tx.QueryContext(ctx, `SELECT tool, digest FROM pins WHERE identity = $1 ORDER BY accepted_at, digest`, owner.Identity)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	accepted, latest = map[string]bool{}, map[string]string{}
	for rows.Next() {
		var tool, digest string
		if err := rows.Scan(&tool, &digest); err != nil {
			return nil, nil, err
		}
		accepted[digest], latest[wire.Value(tool).Text()] = true, digest
	}
	return accepted, latest, rows.Err()
}

func insertPins(ctx context.Context, tx *sql.Tx, owner PinOwner, pins []Pin) error {
	insert, err := tx.PrepareContext(ctx, `INSERT INTO pins (identity, digest, tool, definition, accepted_at)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`)
	if err != nil {
		return err
	}
	defer insert.Close()
	now := time.Now().UnixMicro()
	for _, pin := range pins {
		if _, err := insert.ExecContext(ctx, owner.Identity, pin.Digest, string(wire.String(pin.Tool)), string(pin.Definition), now); err != nil {
			return err
		}
	}
	return nil
}
