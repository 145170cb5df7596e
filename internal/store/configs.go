package store

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"github.com/maitre-mcp/maitre/internal/config"
)

// A scope lists the ids under which one config's rows are stored, the current id first. See config.SameID.
type scope []string

// scopeIn looks for the config's other ids in a table.
func scopeIn(ctx context.Context, db querier, table, id string) (scope, error) {
	others, err := column[string](ctx, db, `SELECT DISTINCT config FROM `+table+` WHERE config <> $1`, id)
	return append(scope{id}, slices.DeleteFunc(others, func(other string) bool { return !config.SameID(id, other) })...), err
}

// logScope is the scope of a config's calls and rollups, less those that have no config.
func (s *Store) logScope(ctx context.Context, id string) (scope, error) {
	return scopeIn(ctx, s.reader, `(SELECT id AS config FROM configs) AS ids`, id)
}

// bind puts the scope in the place of {scope} in a statement, and its ids after args.
func (ids scope) bind(statement string, args ...any) (string, []any) {
	marks := make([]string, len(ids))
	for i, id := range ids {
		args = append(args, id)
		marks[i] = "$" + strconv.Itoa(len(args))
	}
	return strings.ReplaceAll(statement, "{scope}", "("+strings.Join(marks, ", ")+")"), args
}

func (ids scope) exec(ctx context.Context, tx *sql.Tx, statement string, args ...any) error {
	statement, args = ids.bind(statement, args...)
	_, err := tx.ExecContext(ctx, statement, args...)
	return err
}

// A scopedReader runs queries in which {scope} stands for the ids that a config has in a table.
type scopedReader struct {
	db            *sql.DB
	table, config string
}

func (r scopedReader) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	ids, err := scopeIn(ctx, r.db, r.table, r.config)
	if err != nil {
		return nil, err
	}
	query, args = ids.bind(query, args...)
	return r.db.QueryContext(ctx, query, args...)
}

// execScoped runs a statement in which {scope} stands for the ids that a config has in table.
func execScoped(ctx context.Context, tx *sql.Tx, table, id, statement string, args ...any) error {
	ids, err := scopeIn(ctx, tx, table, id)
	if err != nil {
		return err
	}
	return ids.exec(ctx, tx, statement, args...)
}

// OnlyOthersLog reports whether other configs have logged to the store, and this one has not.
func (s *Store) OnlyOthersLog(ctx context.Context, id string) (bool, error) {
	ids, err := column[string](ctx, s.reader, `SELECT DISTINCT config FROM rollups`)
	readable := func(other string) bool { return other == "" || config.SameID(id, other) }
	return len(ids) > 0 && !slices.ContainsFunc(ids, readable), s.wrapErr(err)
}

// Adopt moves edits and eval runs to a config's id. Schema 12 stored them under the target of the
// config's symlink, where they would be lost when the link changes.
func (s *Store) Adopt(ctx context.Context, id string) error {
	for _, table := range []string{"edits", "eval_runs"} {
		ids, err := scopeIn(ctx, s.reader, `(SELECT config FROM `+table+` WHERE config NOT IN (SELECT id FROM configs)) AS unclaimed`, id)
		if err == nil && len(ids) > 1 {
			err = s.write(ctx, func(tx *sql.Tx) error {
				return ids.exec(ctx, tx, `UPDATE `+table+` SET config = $1 WHERE config IN {scope}`, id)
			})
		}
		if err != nil {
			return s.wrapErr(err)
		}
	}
	return nil
}
