-- Calls that wait, or lately waited, for a decision in the console.
CREATE TABLE approvals (
    id              TEXT   PRIMARY KEY,
    config          TEXT   NOT NULL,
    state           TEXT   NOT NULL,
    asked_at        BIGINT NOT NULL, -- Unix microseconds, as are the next three
    expires_at      BIGINT NOT NULL,
    held_until      BIGINT NOT NULL, -- the waiting process moves it on while it lives
    ended_at        BIGINT NOT NULL, -- 0 while it waits
    user_id         TEXT   NOT NULL,
    user_name       TEXT   NOT NULL,
    client          TEXT   NOT NULL,
    profile         TEXT   NOT NULL,
    server          TEXT   NOT NULL,
    tool            TEXT   NOT NULL,
    door            BIGINT NOT NULL,
    decided_by      TEXT   NOT NULL,
    decided_by_name TEXT   NOT NULL,
    reason          TEXT   NOT NULL,
    preview         TEXT   NOT NULL,
    arguments       TEXT   NOT NULL  -- JSON; emptied when the wait ends
);
CREATE INDEX approvals_by_end ON approvals (ended_at, config);

-- How a call's wait ended, and who decided.
ALTER TABLE calls ADD COLUMN approval TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN decided_by TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN decided_by_name TEXT NOT NULL DEFAULT '';
