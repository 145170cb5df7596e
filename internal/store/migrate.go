package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// A migration that has been released is never edited: add the next number, as docs/release.md says.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations returns the files' names. The one at index i leads to version i+1.
func migrations() ([]string, error) {
	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
	for i, name := range names {
		if !strings.HasPrefix(name, fmt.Sprintf("migrations/%04d_", i+1)) {
			return nil, fmt.Errorf("%s should have the number %04d", name, i+1)
		}
	}
	return names, err
}

var errNewer = errors.New("a newer release of maitre wrote it")

// schemaVersion returns the last migration applied, and refuses one above known.
func schemaVersion(ctx context.Context, db rowQuerier, known int) (version int, err error) {
	err = db.QueryRowContext(ctx, `SELECT COALESCE(MAX(version), 0) FROM migrations`).Scan(&version)
	if version > known {
		err = fmt.Errorf("%w (schema %d; this one knows %d); upgrade maitre, or name another store, or another folder with --data-dir", errNewer, version, known)
	}
	return version, err
}

// migrate applies the steps that are missing. It reads the version under tx's
// lock, since another process may have just done the same.
func migrate(ctx context.Context, tx *sql.Tx, steps []string, inDialect func(script string) string) error {
	if _, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)`); err != nil {
		return err
	}
	version, err := schemaVersion(ctx, tx, len(steps))
	if err != nil {
		return err
	}
	for i, name := range steps[version:] {
		script, err := migrationFiles.ReadFile(name)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, inDialect(string(script))); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO migrations (version) VALUES ($1)`, version+i+1); err != nil {
			return err
		}
	}
	return nil
}

// isUpToDate reports whether a database has all known migrations, and refuses one that has more.
// hasTable is the dialect's query for whether the table of migrations exists.
func (s *Store) isUpToDate(ctx context.Context, hasTable string, known int) (bool, error) {
	var versioned bool
	if err := s.writer.QueryRowContext(ctx, hasTable).Scan(&versioned); err != nil || !versioned {
		return false, err
	}
	version, err := schemaVersion(ctx, s.writer, known)
	return version == known, err
}
