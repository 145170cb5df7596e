-- Each definition that was first seen or approved. A tool may have several.
CREATE TABLE pins (
    identity    TEXT   NOT NULL, -- of the server
    digest      TEXT   NOT NULL, -- of the definition, which includes the tool's name
    tool        TEXT   NOT NULL, -- a JSON string, since a name may hold any character
    definition  TEXT   NOT NULL,
    accepted_at BIGINT NOT NULL, -- Unix microseconds
    PRIMARY KEY (identity, digest)
);

-- The identity that each server of each config file last had.
CREATE TABLE pin_owners (
    config   TEXT NOT NULL,
    server   TEXT NOT NULL,
    identity TEXT NOT NULL,
    PRIMARY KEY (config, server)
);

-- Definitions that a running maitre withholds. A server may show them only to that maitre's client.
CREATE TABLE held_pins (
    identity   TEXT   NOT NULL,
    digest     TEXT   NOT NULL,
    definition TEXT   NOT NULL,
    held_until BIGINT NOT NULL, -- Unix microseconds
    PRIMARY KEY (identity, digest)
);
