-- A run follows no rewind, and outlives its session.
CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    workspace  TEXT NOT NULL,
    session    TEXT NOT NULL,
    preset     TEXT NOT NULL,
    title      TEXT NOT NULL,
    started_at INTEGER NOT NULL
) STRICT;
CREATE INDEX runs_by_session ON runs (session);

-- Append-only. Of two writers that take the same number, one fails, reads on and decides again.
CREATE TABLE run_journal (
    run    TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    time   INTEGER NOT NULL,
    -- The run's, after this entry.
    status TEXT NOT NULL,
    body   TEXT NOT NULL,
    PRIMARY KEY (run, number)
) STRICT;
