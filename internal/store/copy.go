package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

const (
	copyBatchRows  = 256
	copyBatchBytes = 4 << 20
)

// A TableCount is how many rows of one table were copied.
type TableCount struct {
	Table string `json:"table"`
	Rows  int64  `json:"rows"`
}

// CopyTo copies a SQLite store, as it is at one moment, into a PostgreSQL store
// that holds nothing yet: every table, or none.
func (s *Store) CopyTo(ctx context.Context, target *Store) ([]TableCount, error) {
	from, err := s.reader.BeginTx(ctx, nil)
	if err != nil {
		return nil, s.wrapErr(err)
	}
	defer func() { _ = from.Rollback() }() // it only reads
	tables, err := persistentTables(ctx, from)
	if err != nil {
		return nil, s.wrapErr(err)
	}
	err = target.transact(ctx, func(to *sql.Tx) error {
		if err := checkEmpty(ctx, to, tables); err != nil {
			return err
		}
		for _, table := range tables {
			if err := target.copyTable(ctx, from, to, table); err != nil {
				return fmt.Errorf("nothing was copied, since the table %s failed: %w", table.Table, err)
			}
		}
		return nil
	})
	return tables, target.wrapErr(err)
}

// persistentTables counts the rows of every table but those that describe one database or the processes that run on it.
func persistentTables(ctx context.Context, from *sql.Tx) ([]TableCount, error) {
	const query = `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'
		AND name NOT IN ('migrations', 'runners', 'restarts', 'replicas', 'held_pins', 'spooled') ORDER BY rowid`
	tables, err := selectAll(ctx, from, func(t *TableCount) []any { return []any{&t.Table} }, query)
	for i := 0; i < len(tables) && err == nil; i++ {
		tables[i].Rows, err = countRows(ctx, from, tables[i].Table)
	}
	return tables, err
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func countRows(ctx context.Context, tx *sql.Tx, table string) (n int64, err error) {
	err = tx.QueryRowContext(ctx, `SELECT COUNT(*) FROM `+quoted(table)).Scan(&n)
	return n, err
}

func checkEmpty(ctx context.Context, to *sql.Tx, tables []TableCount) error {
	// The one row that a new database starts with.
	if _, err := to.ExecContext(ctx, `DELETE FROM call_ids WHERE last_id = 0`); err != nil {
		return err
	}
	var used []string
	for _, table := range tables {
		if n, err := countRows(ctx, to, table.Table); err != nil {
			return err
		} else if n > 0 {
			used = append(used, table.Table)
		}
	}
	if used != nil {
		return fmt.Errorf("nothing was copied, since it already holds data (in %s); copy into a new database, before any maitre serves from it",
			strings.Join(used, ", "))
	}
	return nil
}

func (s *Store) copyTable(ctx context.Context, from, to *sql.Tx, table TableCount) error {
	rows, err := from.QueryContext(ctx, `SELECT * FROM `+quoted(table.Table))
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	var names []string
	for _, column := range columns {
		names = append(names, quoted(strings.ToLower(column.Name())))
	}
	insert := `INSERT INTO ` + quoted(table.Table) + ` (` + strings.Join(names, ", ") + `) VALUES `
	for {
		values, err := readBatch(rows, columns)
		if err != nil {
			return err
		} else if len(values) == 0 {
			break
		}
		if _, err := to.ExecContext(ctx, insert+s.placeholders(len(values)/len(columns), len(columns)), values...); err != nil {
			return err
		}
	}
	arrived, err := countRows(ctx, to, table.Table)
	if err == nil && arrived != table.Rows {
		err = fmt.Errorf("%d of its %d rows arrived", arrived, table.Rows)
	}
	return err
}

// readBatch returns the values of the next few rows, one after another.
func readBatch(rows *sql.Rows, columns []*sql.ColumnType) (values []any, err error) {
	row, into := make([]any, len(columns)), make([]any, len(columns))
	for i := range row {
		into[i] = &row[i]
	}
	for n, size := 0, 0; n < copyBatchRows && size < copyBatchBytes && rows.Next(); n++ {
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		for i, value := range row {
			value, length := asDeclared(value, columns[i].DatabaseTypeName())
			values, size = append(values, value), size+length
		}
	}
	return values, rows.Err()
}

// asDeclared gives a value its column's type, which SQLite does not enforce.
func asDeclared(value any, declared string) (converted any, size int) {
	binary := slices.Contains([]string{"BYTEA", "BLOB"}, declared)
	switch v := value.(type) {
	case int64:
		if declared == "BOOLEAN" {
			return v != 0, 0
		}
	case string:
		if binary {
			return []byte(v), len(v)
		}
		return v, len(v)
	case []byte:
		if binary {
			return append([]byte{}, v...), len(v) // never nil, which is NULL
		}
		return string(v), len(v)
	}
	return value, 0
}
