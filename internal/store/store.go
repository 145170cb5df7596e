// Package store keeps maitre's history and state in a database that all running
// maitres share. It never holds settings.
//
// What only SQLite understands stays in sqlite.go. Every other statement is
// written so that PostgreSQL takes it too: $1 for parameters, ON CONFLICT for upserts.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
)

// A Store is an open database. It is safe for concurrent use.
type Store struct {
	name   string  // for messages
	writer *sql.DB // one connection, so that this process's writes queue here and not on the file
	reader *sql.DB
}

// Close waits for running statements and closes the database.
func (s *Store) Close() error {
	return errors.Join(s.reader.Close(), s.writer.Close())
}

// write runs change in one transaction, which holds the write lock from its start.
func (s *Store) write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// named says which database err came from.
func (s *Store) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store %s: %w%s", s.name, err, remedy(err))
}

// ErrClosed is what a Lazy gives after Close.
var ErrClosed = errors.New("the store is closed")

// A Lazy is a Store that costs nothing until it is used.
type Lazy struct {
	dataDir string

	mu     sync.Mutex // held while opening
	store  *Store
	closed bool
}

// NewLazy touches no file. See Open for dataDir.
func NewLazy(dataDir string) *Lazy { return &Lazy{dataDir: dataDir} }

// Get opens the store at its first use. After a failure, the next call tries again.
func (l *Lazy) Get(ctx context.Context) (*Store, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, ErrClosed
	}
	var err error
	if l.store == nil {
		l.store, err = Open(ctx, l.dataDir)
	}
	return l.store, err
}

// Close closes the store if it was opened. It may be called again.
func (l *Lazy) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	opened := l.store
	l.store, l.closed = nil, true
	if opened == nil {
		return nil
	}
	return opened.Close()
}
