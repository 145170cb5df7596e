package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Check reads the whole of a SQLite database, and says what is wrong with it. PostgreSQL need only answer.
func (s *Store) Check(ctx context.Context) error {
	if s.postgres {
		_, err := s.LastCallID(ctx)
		return err
	}
	faults, err := column[string](ctx, s.reader, `PRAGMA integrity_check(1)`)
	if err != nil {
		return s.wrapErr(err)
	}
	if !slices.Equal(faults, []string{"ok"}) {
		return s.damaged(strings.Join(strings.Fields(strings.Join(faults, " ")), " "))
	}
	whole, err := Open(ctx, "")
	if err != nil {
		return err
	}
	defer whole.Close()
	const columns = `SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'`
	wanted, err := column[string](ctx, whole.reader, columns)
	if err != nil {
		return err
	}
	found, err := column[string](ctx, s.reader, columns)
	for _, name := range wanted {
		if err == nil && !slices.Contains(found, name) {
			return s.damaged("it lacks " + name)
		}
	}
	return s.wrapErr(err)
}

func (s *Store) damaged(how string) error {
	return fmt.Errorf("store %s: it is damaged (%s)%s", s.name, how, moveAway)
}
