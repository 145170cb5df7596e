-- A browser that is signed in to the console.
CREATE TABLE sign_ins (
	hash       TEXT PRIMARY KEY,  -- SHA-256 of its cookie
	issuer     TEXT NOT NULL,     -- who vouched for the claims; empty for an API key
	claims     TEXT NOT NULL,     -- JSON; empty for an API key, whose own claims count
	key_hash   TEXT NOT NULL,     -- the API key that it signed in with, if any
	expires_at BIGINT NOT NULL    -- in Unix microseconds
);

-- Whose conversation it is; empty without auth.
ALTER TABLE chats ADD COLUMN user_id TEXT NOT NULL DEFAULT '';
