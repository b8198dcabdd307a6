-- Prompts that start a session by the clock. Every write replaces the row, and so raises seq.
CREATE TABLE schedules (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    id     TEXT NOT NULL UNIQUE,
    -- When there is next something to do. Null while it is paused, and once it is over.
    due_at INTEGER,
    body   TEXT NOT NULL
) STRICT;
