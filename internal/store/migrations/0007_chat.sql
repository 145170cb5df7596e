-- A conversation on the console's Chat page. Its content is JSON, which package host reads.
CREATE TABLE chats (
    id         TEXT PRIMARY KEY,
    config     TEXT NOT NULL,
    title      TEXT NOT NULL,
    changed_at BIGINT NOT NULL,
    content    TEXT NOT NULL
);
