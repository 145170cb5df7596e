-- Each running maitre, with the health of its servers.
CREATE TABLE runners (
    id         TEXT   PRIMARY KEY,
    config     TEXT   NOT NULL,
    report     TEXT   NOT NULL, -- JSON
    expires_at BIGINT NOT NULL  -- Unix microseconds; a heartbeat moves it on
);

-- Restarts that a runner has yet to take up.
CREATE TABLE restarts (
    runner TEXT NOT NULL,
    server TEXT NOT NULL,
    PRIMARY KEY (runner, server)
);

-- Edits of a config file that were made in the console.
CREATE TABLE edits (
    id      TEXT   PRIMARY KEY,
    config  TEXT   NOT NULL,
    made_at BIGINT NOT NULL, -- Unix microseconds
    title   TEXT   NOT NULL,
    undo    TEXT   NOT NULL  -- JSON
);
CREATE INDEX edits_by_config ON edits (config, made_at);
