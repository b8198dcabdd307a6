-- Every version of every record. None follows a rewind, and none goes with its session.
CREATE TABLE records (
    kind    TEXT NOT NULL,
    scope   TEXT NOT NULL,
    id      TEXT NOT NULL,
    version INTEGER NOT NULL,
    role    TEXT NOT NULL,
    session TEXT,
    message TEXT,
    time    INTEGER NOT NULL,
    value   TEXT NOT NULL,
    PRIMARY KEY (kind, scope, id, version)
) STRICT;
CREATE INDEX records_by_session ON records (session, kind) WHERE session IS NOT NULL;

-- The memory autopilot's queue: how far it has read each session.
CREATE TABLE extractions (
    session TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    read_to TEXT NOT NULL,
    -- When the rest is to be read. Null while nothing waits.
    due     INTEGER,
    -- Entries that were extracted and are not in the vault yet.
    found   TEXT NOT NULL DEFAULT '[]',
    failure TEXT
) STRICT;
