-- What the calls of one stretch of time add up to. A stretch may have several rows.
CREATE TABLE rollups (
    start_at BIGINT NOT NULL, -- Unix seconds
    span     BIGINT NOT NULL, -- seconds
    ripe_at  BIGINT NOT NULL, -- Unix seconds; when the row is merged into a longer stretch
    tallies  BYTEA  NOT NULL  -- see rollup_encoding.go
);
CREATE INDEX rollups_by_start ON rollups (start_at, span);
CREATE INDEX rollups_by_ripeness ON rollups (ripe_at);
