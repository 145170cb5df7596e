package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// ErrNoSuchChat says that no stored conversation has an id.
var ErrNoSuchChat = errors.New("no conversation has that id")

// A Chat is a stored conversation. Each belongs to one config file, whose tools it names, and to one user.
type Chat struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Changed time.Time `json:"changed"`
	Content []byte    `json:"-"` // JSON; a list has none
}

// saveChat adds a conversation, or replaces an earlier state of it.
func saveChat(ctx context.Context, tx *sql.Tx, config, user string, chat Chat) error {
	const save = `INSERT INTO chats (id, config, title, changed_at, content, user_id) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET title = excluded.title, changed_at = excluded.changed_at, content = excluded.content`
	_, err := tx.ExecContext(ctx, save, chat.ID, config, chat.Title, chat.Changed.UnixMicro(), string(chat.Content), user)
	return err
}

// SaveChat adds or replaces a conversation. It does not wait for SQLite's lock.
func (s *Store) SaveChat(ctx context.Context, config, user string, chat Chat) error {
	return s.spool.keep(ctx, &Batch{Config: config, User: user, Chat: &chat})
}

// Chats returns a user's conversations, the last changed first. The list is never nil.
func (s *Store) Chats(ctx context.Context, config, user string) ([]Chat, error) {
	fields := func(c *Chat) []any { return []any{&c.ID, &c.Title, unixMicros{&c.Changed}} }
	const query = `SELECT id, title, changed_at FROM chats WHERE config IN {scope} AND user_id = $1 ORDER BY changed_at DESC`
	chats, err := selectAll(ctx, scopedReader{s.reader, "chats", config}, fields, query, user)
	return append([]Chat{}, chats...), s.wrapErr(err)
}

// ChatContent returns what a conversation holds.
func (s *Store) ChatContent(ctx context.Context, config, user, id string) (content []byte, err error) {
	ids, err := scopeIn(ctx, s.reader, "chats", config)
	if err == nil {
		query, args := ids.bind(`SELECT content FROM chats WHERE config IN {scope} AND user_id = $1 AND id = $2`, user, id)
		err = s.reader.QueryRowContext(ctx, query, args...).Scan(&content)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return nil, ErrNoSuchChat
	}
	return content, s.wrapErr(err)
}

// DeleteChat removes a conversation, if it is there.
func (s *Store) DeleteChat(ctx context.Context, config, user, id string) error {
	if err := s.awaitSpool(ctx, chatBatch); err != nil {
		return err
	}
	return s.wrapErr(s.write(ctx, func(tx *sql.Tx) error {
		return execScoped(ctx, tx, "chats", config, `DELETE FROM chats WHERE config IN {scope} AND user_id = $1 AND id = $2`, user, id)
	}))
}
