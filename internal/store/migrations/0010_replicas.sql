-- Where each maitre that shares this store takes requests from the others.
CREATE TABLE replicas (
    id         TEXT   PRIMARY KEY, -- a digest of its key
    address    TEXT   NOT NULL,
    expires_at BIGINT NOT NULL     -- Unix microseconds; a heartbeat moves it on
);
