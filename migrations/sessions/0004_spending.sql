-- What model calls have cost. A rewind takes nothing out, nor does deleting the session.
CREATE TABLE spending (
    seq           INTEGER PRIMARY KEY,
    time          INTEGER NOT NULL,
    session       TEXT,
    purpose       TEXT NOT NULL,
    provider      TEXT NOT NULL,
    model         TEXT NOT NULL,
    input         INTEGER NOT NULL,
    cached        INTEGER NOT NULL,
    cache_written INTEGER NOT NULL,
    output        INTEGER NOT NULL,
    reasoning     INTEGER NOT NULL
) STRICT;
