package store

import (
	"context"
	"database/sql"
	"time"
)

// A Runner is the health report that one running maitre process publishes.
type Runner struct {
	ID     string
	Config string
	Report []byte // JSON
}

// PutRunner publishes a report until the given time, and clears away those that have expired.
func (s *Store) PutRunner(ctx context.Context, runner Runner, until time.Time) error {
	s.spool.resume() // a maitre that has ended may have left files
	return s.wrapErr(s.write(ctx, func(tx *sql.Tx) error {
		const put = `INSERT INTO runners (id, config, report, expires_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (id) DO UPDATE SET config = excluded.config, report = excluded.report, expires_at = excluded.expires_at`
		if _, err := tx.ExecContext(ctx, put, runner.ID, runner.Config, string(runner.Report), until.UnixMicro()); err != nil {
			return err
		}
		return removeRunners(ctx, tx, `DELETE FROM runners WHERE expires_at < $1`, time.Now().UnixMicro())
	}))
}

// RemoveRunner withdraws a report.
func (s *Store) RemoveRunner(ctx context.Context, id string) error {
	return s.wrapErr(s.write(ctx, func(tx *sql.Tx) error {
		return removeRunners(ctx, tx, `DELETE FROM runners WHERE id = $1`, id)
	}))
}

func removeRunners(ctx context.Context, tx *sql.Tx, statement string, arg any) error {
	if _, err := tx.ExecContext(ctx, statement, arg); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM restarts WHERE runner NOT IN (SELECT id FROM runners)`)
	return err
}

// Runners returns the reports that have not expired at now.
func (s *Store) Runners(ctx context.Context, now time.Time) ([]Runner, error) {
	fields := func(r *Runner) []any { return []any{&r.ID, &r.Config, &r.Report} }
	runners, err := selectAll(ctx, s.reader, fields, `SELECT id, config, report FROM runners WHERE expires_at >= $1`, now.UnixMicro())
	return runners, s.wrapErr(err)
}

// AskRestart asks a runner to restart one of its servers.
func (s *Store) AskRestart(ctx context.Context, runner, server string) error {
	return s.exec(ctx, `INSERT INTO restarts (runner, server) VALUES ($1, $2) ON CONFLICT DO NOTHING`, runner, server)
}

// TakeRestarts returns the servers that a runner was asked to restart, each once. With none, it writes nothing.
func (s *Store) TakeRestarts(ctx context.Context, runner string) (servers []string, err error) {
	var asked bool
	err = s.reader.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM restarts WHERE runner = $1)`, runner).Scan(&asked)
	if err != nil || !asked {
		return nil, s.wrapErr(err)
	}
	err = s.write(ctx, func(tx *sql.Tx) error {
		servers, err = column[string](ctx, tx, `DELETE FROM restarts WHERE runner = $1 RETURNING server`, runner)
		return err
	})
	return servers, s.wrapErr(err)
}
