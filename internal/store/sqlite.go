package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// FileName is the database's name in the data folder.
const FileName = "maitre.db"

const (
	// These are waits for another program's write lock.
	busyWait     = 20 * time.Millisecond // inside SQLite, where no context ends it
	briefWait    = 100 * time.Millisecond
	lockWait     = 90 * time.Second
	openWait     = 10 * time.Second
	lazyOpenWait = 2 * time.Second

	retryPause = 10 * time.Millisecond
	maxReaders = 4
	readerIdle = time.Minute
)

// Open opens the database in dataDir, creating or upgrading it as needed. Any number
// of processes may do so at once. An empty dataDir gives a database in memory.
func Open(ctx context.Context, dataDir string) (s *Store, err error) {
	waiting := spoolIn(dataDir, func(context.Context) (*Store, error) { return s, nil })
	err = whileLocked(ctx, openWait, func() (err error) {
		s, err = tryOpen(ctx, dataDir, waiting)
		return err
	})
	if err == nil {
		_ = waiting.drain(ctx) // what is stored can be read without the rest
	}
	return s, err
}

func tryOpen(ctx context.Context, dataDir string, waiting *spool) (*Store, error) {
	s, err := connect(dataDir)
	if err != nil {
		return nil, err
	}
	if err := s.prepare(ctx); err != nil {
		_ = s.disconnect()
		return nil, s.wrapErr(err)
	}
	s.spool = waiting
	return s, nil
}

// IsLocked reports whether err came of another program's lock on the SQLite file.
func IsLocked(err error) bool { return errorCode(err) == codes.SQLITE_BUSY }

// whileLocked repeats attempt until it gets past the lock, or timeout has passed or ctx ends.
func whileLocked(ctx context.Context, timeout time.Duration, attempt func() error) error {
	for start := time.Now(); ; time.Sleep(retryPause) {
		if err := attempt(); !IsLocked(err) || ctx.Err() != nil || time.Since(start) >= timeout {
			return err
		}
	}
}

func connect(dataDir string) (*Store, error) {
	if dataDir == "" {
		db, err := pool(":memory:", 1)
		return &Store{name: "in memory", writer: db, reader: db}, err
	}
	path, err := createPrivate(dataDir)
	if err != nil {
		return nil, fmt.Errorf("store: %w; name a folder that you can write to with --data-dir or MAITRE_DATA_DIR", err)
	}
	s := &Store{name: path}
	if s.writer, err = pool(source(path, busyWait, "_txlock=immediate&_pragma=synchronous(normal)&_pragma=journal_size_limit(4194304)"), 1); err != nil {
		return nil, s.wrapErr(err)
	}
	if s.reader, err = pool(source(path, openWait, "_pragma=query_only(on)"), maxReaders); err != nil {
		return nil, s.wrapErr(errors.Join(err, s.writer.Close()))
	}
	s.reader.SetConnMaxIdleTime(readerIdle)
	return s, nil
}

func pool(source string, connections int) (*sql.DB, error) {
	db, err := sql.Open("sqlite", source)
	if err == nil {
		db.SetMaxOpenConns(connections)
	}
	return db, err
}

// source spells path as a URI, so that "?", "#" and "%" in it stay part of the name.
func source(path string, wait time.Duration, options string) string {
	uri := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: fmt.Sprintf("_pragma=busy_timeout(%d)&%s", wait.Milliseconds(), options),
	}
	return uri.String()
}

// createPrivate makes the file before SQLite would make it readable to all. The
// files that SQLite keeps beside it take its mode.
func createPrivate(dataDir string) (string, error) {
	path, err := filepath.Abs(filepath.Join(dataDir, FileName))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return "", err
	}
	// Never open a file that exists: closing it would drop this process's locks on it.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return path, nil
	} else if err != nil {
		return "", err
	}
	return path, file.Close()
}

// prepare writes nothing until it knows that the database is not from a newer release.
func (s *Store) prepare(ctx context.Context) error {
	steps, err := migrations()
	if err != nil {
		return err
	}
	if err := s.refuseNewerWAL(ctx, len(steps)); err != nil {
		return err
	}
	if done, err := s.isUpToDate(ctx, `SELECT COUNT(*) > 0 FROM sqlite_schema WHERE name = 'migrations'`, len(steps)); err != nil || done {
		return err
	}
	// Both settings persist in the file. Auto-vacuum can be chosen only while it is empty, so it goes first.
	if _, err := s.writer.ExecContext(ctx, `PRAGMA auto_vacuum = incremental; PRAGMA journal_mode = wal`); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error { return migrate(ctx, tx, steps, strings.Clone) })
}

// refuseNewerWAL checks the schema version over a read-only connection if there is a write-ahead log,
// as after a crash. Closing any other connection would checkpoint the log, and so change a newer database.
func (s *Store) refuseNewerWAL(ctx context.Context, known int) error {
	if _, err := os.Stat(s.name + "-wal"); err != nil {
		return nil // looking would leave a log behind
	}
	db, err := pool(source(s.name, busyWait, "mode=ro"), 1)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := schemaVersion(ctx, db, known); errors.Is(err, errNewer) || IsLocked(err) {
		return err
	}
	return nil // the writer meets any other fault again
}

// errorCode returns SQLite's primary result code in err, or 0.
func errorCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xFF
	}
	return 0
}

const moveAway = "; move the file away, and maitre starts a new one"

// remedy says what the user can do about err, if anything.
func remedy(err error) string {
	switch errorCode(err) {
	case codes.SQLITE_NOTADB, codes.SQLITE_CORRUPT:
		return moveAway
	case codes.SQLITE_CANTOPEN, codes.SQLITE_READONLY:
		return "; check that you can write to the file and its folder"
	case codes.SQLITE_BUSY:
		return "; another program is holding it"
	}
	return ""
}

// fileSize returns the bytes that the database takes, and how many of them are unused.
func fileSize(ctx context.Context, db rowQuerier) (size, free int64, err error) {
	const query = `SELECT page_count * page_size, freelist_count * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`
	err = db.QueryRowContext(ctx, query).Scan(&size, &free)
	return size, free, err
}

// shrink gives unused pages back to the disk. The file follows at the checkpoint.
func (s *Store) shrink(ctx context.Context) error {
	if s.postgres {
		return nil // autovacuum's job
	}
	if _, free, err := fileSize(ctx, s.reader); err != nil || free == 0 {
		return err
	}
	// The vacuum frees one page for each row that is read.
	if err := eachRow(ctx, s.writer, `PRAGMA incremental_vacuum`, nil, func(*sql.Rows) error { return nil }); err != nil {
		return err
	}
	_, err := s.writer.ExecContext(ctx, `PRAGMA wal_checkpoint(passive)`)
	return err
}
