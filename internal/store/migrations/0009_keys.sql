-- API keys for clients. A key itself is never stored.
CREATE TABLE api_keys (
    hash       TEXT   NOT NULL PRIMARY KEY, -- SHA-256, in hex
    name       TEXT   NOT NULL,
    hint       TEXT   NOT NULL, -- how the key begins, to recognise one that has leaked
    claims     TEXT   NOT NULL, -- a JSON object
    created_at BIGINT NOT NULL, -- Unix microseconds, as are the next two; there, 0 is never
    expires_at BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL
);

-- Who called.
ALTER TABLE calls ADD COLUMN user_id TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN user_name TEXT NOT NULL DEFAULT '';
