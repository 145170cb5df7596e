-- The call log. It has no index but its key: see call_blocks.
CREATE TABLE calls (
    id             INTEGER PRIMARY KEY,
    started_at     BIGINT  NOT NULL, -- Unix microseconds
    duration       BIGINT  NOT NULL, -- microseconds
    client         TEXT    NOT NULL,
    session        TEXT    NOT NULL,
    profile        TEXT    NOT NULL,
    server         TEXT    NOT NULL,
    tool           TEXT    NOT NULL,
    original       TEXT    NOT NULL,
    version        TEXT    NOT NULL,
    flags          INTEGER NOT NULL, -- see calls.go; 1 is "failed"
    after_tool     TEXT    NOT NULL,
    arguments_size BIGINT  NOT NULL,
    result_size    BIGINT  NOT NULL,
    error          TEXT    NOT NULL,
    arguments      TEXT    NOT NULL, -- the bodies are last, so that a scan need not read them
    result         TEXT    NOT NULL
);

-- The kinds of call in each run of 256 ids. A search reads only the runs that
-- hold a match, and a batch of calls costs a few rows here, not several index entries each.
CREATE TABLE call_blocks (
    block    BIGINT  NOT NULL, -- id / 256
    server   TEXT    NOT NULL,
    tool     TEXT    NOT NULL,
    client   TEXT    NOT NULL,
    profile  TEXT    NOT NULL,
    flags    INTEGER NOT NULL, -- only "failed"
    first_at BIGINT  NOT NULL,
    last_at  BIGINT  NOT NULL,
    PRIMARY KEY (block, server, tool, client, profile, flags)
) WITHOUT ROWID;

-- One row. Ids are never used again, even after every call was pruned.
CREATE TABLE call_ids (last_id BIGINT NOT NULL);
INSERT INTO call_ids (last_id) VALUES (0);

-- Each wording of a tool that a call was made under.
CREATE TABLE tool_versions (
    version    TEXT   NOT NULL PRIMARY KEY,
    definition TEXT   NOT NULL,
    first_seen BIGINT NOT NULL -- Unix microseconds
);
