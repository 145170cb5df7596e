package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// ErrNotFound is what Call and ToolVersion give for what was never stored, or was pruned.
var ErrNotFound = errors.New("not in the call log")

// A CallFilter selects calls. Each field that is set narrows the selection.
type CallFilter struct {
	Since, Until                  time.Time // Until is left out
	Server, Tool, Client, Profile string
	Status                        string // "ok" or "error"
	Text                          string // in the tool's name, the error or a body, in either ASCII case
	AfterID, BeforeID             int64  // both are left out
	Limit                         int    // 0 is no limit
	WithBodies                    bool
	OldestFirst                   bool // Limit then keeps the oldest, as one who follows the log needs
}

// Calls returns the calls that match, newest first.
func (s *Store) Calls(ctx context.Context, f CallFilter) ([]Call, error) {
	query, values := f.query()
	rows, err := s.reader.QueryContext(ctx, query, values...)
	if err != nil {
		return nil, s.named(err)
	}
	defer rows.Close()
	var calls []Call
	for rows.Next() {
		c, err := scanCall(rows)
		if err != nil {
			return nil, s.named(err)
		}
		calls = append(calls, c)
	}
	return calls, s.named(rows.Err())
}

// query walks the blocks that hold a match, in order, and reads only their calls.
func (f CallFilter) query() (string, []any) {
	var values []any
	bind := func(value any) string {
		values = append(values, value)
		return fmt.Sprint("$", len(values))
	}
	before := f.BeforeID
	if before == 0 {
		before = math.MaxInt64
	}
	blocks := "block >= " + bind(f.AfterID/blockSize) + " AND block <= " + bind(before/blockSize)
	// The "+ 0" keeps the planner to the block's range of ids, which is the narrow one.
	calls := "id + 0 > " + bind(f.AfterID) + " AND id + 0 < " + bind(before)
	for _, match := range [][2]string{{"server", f.Server}, {"tool", f.Tool}, {"client", f.Client}, {"profile", f.Profile}} {
		if match[1] != "" {
			both := " AND " + match[0] + " = " + bind(match[1])
			blocks, calls = blocks+both, calls+both
		}
	}
	if f.Status != "" {
		both := " AND (flags & 1 = 1) = " + bind(f.Status != "ok")
		blocks, calls = blocks+both, calls+both
	}
	if !f.Since.IsZero() {
		at := bind(f.Since.UnixMicro())
		blocks, calls = blocks+" AND last_at >= "+at, calls+" AND started_at >= "+at
	}
	if !f.Until.IsZero() {
		at := bind(f.Until.UnixMicro())
		blocks, calls = blocks+" AND first_at < "+at, calls+" AND started_at < "+at
	}
	if f.Text != "" {
		literal := strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(f.Text)
		like := " LIKE " + bind("%"+literal+"%") + " ESCAPE '!'"
		calls += " AND (tool" + like + " OR error" + like + " OR arguments" + like + " OR result" + like + ")"
	}
	columns, order, limit := briefColumns+", '', ''", "DESC", int64(math.MaxInt64)
	if f.WithBodies {
		columns = callColumns
	}
	if f.OldestFirst {
		order = "ASC"
	}
	if f.Limit > 0 {
		limit = int64(f.Limit)
	}
	return fmt.Sprintf(`SELECT %[1]s FROM (SELECT DISTINCT block FROM call_blocks WHERE %[2]s ORDER BY block %[4]s) AS b
		CROSS JOIN calls WHERE id >= block * %[5]d AND id < (block + 1) * %[5]d AND %[3]s
		ORDER BY block %[4]s, id %[4]s LIMIT %[6]d`, columns, blocks, calls, order, blockSize, limit), values
}

func scanCall(row interface{ Scan(...any) error }) (c Call, err error) {
	var started, duration, flags int64
	err = row.Scan(&c.ID, &started, &duration, &c.Client, &c.Session, &c.Profile, &c.Server, &c.Tool, &c.Original,
		&c.Version, &flags, &c.After, &c.ArgumentsSize, &c.ResultSize, &c.Error, &c.Arguments, &c.Result)
	c.Time, c.Duration = time.UnixMicro(started), time.Duration(duration)*time.Microsecond
	for bit, set := range c.flags() {
		*set = flags&(1<<bit) != 0
	}
	return c, err
}

// Call returns one call with its bodies, or ErrNotFound.
func (s *Store) Call(ctx context.Context, id int64) (Call, error) {
	c, err := scanCall(s.reader.QueryRowContext(ctx, `SELECT `+callColumns+` FROM calls WHERE id = $1`, id))
	if errors.Is(err, sql.ErrNoRows) {
		return Call{}, fmt.Errorf("call %d is %w", id, ErrNotFound)
	}
	return c, s.named(err)
}

// LastCallID returns the highest id given so far, or 0.
func (s *Store) LastCallID(ctx context.Context) (id int64, err error) {
	err = s.reader.QueryRowContext(ctx, `SELECT last_id FROM call_ids`).Scan(&id)
	return id, s.named(err)
}

// ToolVersion returns the wording that a Call's Version stands for, or ErrNotFound.
func (s *Store) ToolVersion(ctx context.Context, version string) (ToolVersion, error) {
	v, seen := ToolVersion{Version: version}, int64(0)
	err := s.reader.QueryRowContext(ctx, `SELECT definition, first_seen FROM tool_versions WHERE version = $1`, version).Scan(&v.Definition, &seen)
	if errors.Is(err, sql.ErrNoRows) {
		return ToolVersion{}, fmt.Errorf("version %q is %w", version, ErrNotFound)
	}
	v.FirstSeen = time.UnixMicro(seen)
	return v, s.named(err)
}
