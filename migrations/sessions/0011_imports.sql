-- What each imported log became, so that importing it again adds only what is new.
CREATE TABLE imports (
    -- Made from the log's own id.
    source  TEXT PRIMARY KEY,
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    -- The session's head as the import left it.
    head    INTEGER NOT NULL,
    -- How much the log held, and its file's size and time.
    entries INTEGER NOT NULL,
    stamp   TEXT NOT NULL
) STRICT;
CREATE INDEX imports_by_session ON imports (session);

-- The conversations of other programs that hooks or a guest's turns brought here, so that their
-- logs are not imported as well.
CREATE TABLE recordings (
    session      TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    -- The program's own id for it.
    conversation TEXT NOT NULL,
    -- The times of its first and last prompt.
    first_at     INTEGER NOT NULL,
    last_at      INTEGER NOT NULL,
    PRIMARY KEY (session, conversation)
) STRICT, WITHOUT ROWID;
