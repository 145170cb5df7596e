-- A run of eval or tune. Its report is JSON, which package eval or tune reads.
CREATE TABLE eval_runs (
    id      TEXT PRIMARY KEY,
    made_at BIGINT NOT NULL,
    kind    TEXT NOT NULL,
    config  TEXT NOT NULL,
    summary TEXT NOT NULL,
    report  TEXT NOT NULL
);

-- The answers that an unfinished run has had, so that it can resume.
CREATE TABLE eval_answers (
    plan    TEXT NOT NULL,
    request TEXT NOT NULL,
    made_at BIGINT NOT NULL,
    answer  TEXT NOT NULL,
    PRIMARY KEY (plan, request)
);
