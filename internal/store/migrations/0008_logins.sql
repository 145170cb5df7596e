-- One account at one server. A row is never deleted, so that its version only grows.
CREATE TABLE logins (
	id           TEXT PRIMARY KEY,
	version      BIGINT NOT NULL DEFAULT 0,  -- grows with each change of sealed
	sealed       TEXT NOT NULL DEFAULT '',   -- the tokens, encrypted; empty while logged out
	challenge    TEXT NOT NULL DEFAULT '',   -- JSON: what the server last asked for
	leased_until BIGINT NOT NULL DEFAULT 0   -- in Unix microseconds; whoever set it is refreshing
);

-- Logins that wait for the browser to come back.
CREATE TABLE pending_logins (
	id         TEXT PRIMARY KEY,
	sealed     TEXT NOT NULL,
	expires_at BIGINT NOT NULL
);
