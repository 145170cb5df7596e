package store

import (
	"context"
	"database/sql"
	"time"
)

// rowsQuerier, rowQuerier and querier are the parts of sql.DB and sql.Tx that read.
type rowsQuerier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

type rowQuerier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

type querier interface {
	rowsQuerier
	rowQuerier
}

// eachRow runs a query and calls visit at each row, until that fails.
func eachRow(ctx context.Context, db rowsQuerier, query string, args []any, visit func(*sql.Rows) error) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// selectAll runs a query and returns a T for each row. fields gives the destinations of the columns.
func selectAll[T any](ctx context.Context, db rowsQuerier, fields func(*T) []any, query string, args ...any) (all []T, err error) {
	err = eachRow(ctx, db, query, args, func(rows *sql.Rows) error {
		all = append(all, *new(T))
		return rows.Scan(fields(&all[len(all)-1])...)
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// column runs a query of one column.
func column[T any](ctx context.Context, db rowsQuerier, query string, args ...any) ([]T, error) {
	return selectAll(ctx, db, func(value *T) []any { return []any{value} }, query, args...)
}

// unixMicros scans a column of Unix microseconds into a time. 0 stands for never, and leaves it zero.
type unixMicros struct{ into *time.Time }

func (u unixMicros) Scan(value any) error {
	var micros sql.NullInt64
	err := micros.Scan(value)
	if micros.Int64 != 0 {
		*u.into = time.UnixMicro(micros.Int64)
	}
	return err
}
