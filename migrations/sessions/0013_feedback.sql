-- The person's thumbs and notes. They do not follow a rewind, and go with their session.
CREATE TABLE feedback (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    -- The event that ended the turn. Null for a note on the whole session.
    turn    TEXT,
    thumb   TEXT CHECK (thumb IN ('up', 'down')),
    note    TEXT NOT NULL,
    -- The start of the message that the turn answered.
    prompt  TEXT NOT NULL,
    time    INTEGER NOT NULL,
    -- A fork shares its parent's turns, and rates them for itself.
    UNIQUE (session, turn)
) STRICT;
