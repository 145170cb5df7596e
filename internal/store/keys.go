package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// A Key is what is kept of an API key.
type Key struct {
	Hash, Name, Hint string
	Claims           string // a JSON object
	Created          time.Time
	Expires, Revoked time.Time // zero for never
}

// ErrKeyExists is what AddKey gives for a name that is taken.
var ErrKeyExists = errors.New("a key of that name is in use")

const keyIsLive = `revoked_at = 0 AND (expires_at = 0 OR expires_at > $2)`

// AddKey stores a key, unless one of its name is neither revoked nor expired.
func (s *Store) AddKey(ctx context.Context, key Key) error {
	var taken bool
	err := s.write(ctx, func(tx *sql.Tx) error {
		const find = `SELECT EXISTS (SELECT 1 FROM api_keys WHERE name = $1 AND ` + keyIsLive + `)`
		if err := tx.QueryRowContext(ctx, find, key.Name, key.Created.UnixMicro()).Scan(&taken); err != nil || taken {
			return err
		}
		var expires int64
		if !key.Expires.IsZero() {
			expires = key.Expires.UnixMicro()
		}
		const add = `INSERT INTO api_keys (hash, name, hint, claims, created_at, expires_at, revoked_at) VALUES ($1, $2, $3, $4, $5, $6, 0)`
		_, err := tx.ExecContext(ctx, add, key.Hash, key.Name, key.Hint, key.Claims, key.Created.UnixMicro(), expires)
		return err
	})
	if taken {
		return ErrKeyExists
	}
	return s.named(err)
}

// RevokeKey reports whether a key of that name was in use.
func (s *Store) RevokeKey(ctx context.Context, name string, now time.Time) (found bool, err error) {
	err = s.write(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, `UPDATE api_keys SET revoked_at = $2 WHERE name = $1 AND `+keyIsLive, name, now.UnixMicro())
		if err != nil {
			return err
		}
		changed, err := result.RowsAffected()
		found = changed > 0
		return err
	})
	return found, s.named(err)
}

// Keys returns all keys, oldest first.
func (s *Store) Keys(ctx context.Context) ([]Key, error) {
	rows, err := s.reader.QueryContext(ctx, `SELECT hash, name, hint, claims, created_at, expires_at, revoked_at FROM api_keys ORDER BY created_at, hash`)
	if err != nil {
		return nil, s.named(err)
	}
	defer rows.Close()
	var keys []Key
	for rows.Next() {
		var key Key
		var micros [3]int64
		if err := rows.Scan(&key.Hash, &key.Name, &key.Hint, &key.Claims, &micros[0], &micros[1], &micros[2]); err != nil {
			return nil, s.named(err)
		}
		for i, moment := range []*time.Time{&key.Created, &key.Expires, &key.Revoked} {
			if micros[i] != 0 {
				*moment = time.UnixMicro(micros[i])
			}
		}
		keys = append(keys, key)
	}
	return keys, s.named(rows.Err())
}
