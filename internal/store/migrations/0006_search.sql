-- Searches that were followed by a successful call of one of their results.
CREATE TABLE search_lessons (
    profile   TEXT   NOT NULL, -- empty for the whole menu
    tool      TEXT   NOT NULL, -- a JSON array: the server, its own name for the tool, the variant
    digest    TEXT   NOT NULL, -- of the query's terms, so that a repeat is the same row
    query     TEXT   NOT NULL, -- a JSON string, since it may hold any character
    learnt_at BIGINT NOT NULL, -- Unix microseconds
    PRIMARY KEY (profile, tool, digest)
);

-- A cache: any row may be removed.
CREATE TABLE search_vectors (
    digest  TEXT   NOT NULL PRIMARY KEY, -- of the model and the text
    vector  BYTEA  NOT NULL,             -- little-endian 32-bit floats
    made_at BIGINT NOT NULL              -- Unix microseconds
);
CREATE INDEX search_vectors_by_age ON search_vectors (made_at);
