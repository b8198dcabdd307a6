-- What rules and the auto permission decided. It does not follow a rewind.
CREATE TABLE permission_decisions (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    -- The user message that the call answered.
    message TEXT NOT NULL,
    body    TEXT NOT NULL
) STRICT;
CREATE INDEX permission_decisions_by_session ON permission_decisions (session, seq);
