CREATE TABLE workspaces (
    id      TEXT PRIMARY KEY,
    path    TEXT NOT NULL UNIQUE,
    closed  INTEGER NOT NULL DEFAULT 0,
    used_at INTEGER NOT NULL
) STRICT;

-- Append-only. A parent always has a lower seq than its children.
CREATE TABLE events (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL UNIQUE,
    parent  INTEGER,
    -- The session that planted this tree; its forks share it.
    tree    TEXT NOT NULL,
    -- Not a foreign key: forks keep the events of a deleted session.
    session TEXT NOT NULL,
    time    INTEGER NOT NULL,
    is_user INTEGER NOT NULL,
    -- By key, the seq of the last state event on the path to this one.
    states  TEXT NOT NULL DEFAULT '{}',
    body    TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_tree ON events (tree);
CREATE INDEX user_events_by_session ON events (session, seq) WHERE is_user;

CREATE TABLE sessions (
    id             TEXT PRIMARY KEY,
    workspace      TEXT NOT NULL REFERENCES workspaces (id),
    tree           TEXT NOT NULL,
    head           INTEGER NOT NULL REFERENCES events (seq),
    -- The session whose history it shares.
    forked_from    TEXT,
    -- The session that it was made from, and how.
    origin         TEXT,
    -- The newest event in the store when the session was made.
    born_at_seq    INTEGER NOT NULL,
    title          TEXT NOT NULL,
    model          TEXT,
    permission     TEXT NOT NULL,
    totals         TEXT NOT NULL DEFAULT '{}',
    archived       INTEGER NOT NULL DEFAULT 0,
    activity       TEXT NOT NULL DEFAULT 'idle',
    stop_requested INTEGER NOT NULL DEFAULT 0,
    -- Rises with every change, so that another process can tell which sessions to read again.
    revision       INTEGER NOT NULL DEFAULT 0,
    updated_at     INTEGER NOT NULL
) STRICT;
CREATE INDEX sessions_by_head ON sessions (head);

-- A message's id becomes its event's id, which makes delivery happen exactly once.
CREATE TABLE inbox (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL UNIQUE,
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    text    TEXT NOT NULL,
    steer   INTEGER NOT NULL,
    parked  INTEGER NOT NULL DEFAULT 0,
    source  TEXT
) STRICT;
CREATE INDEX inbox_by_session ON inbox (session, seq);

-- New values that wait for the holder of the session's lock to log them.
CREATE TABLE pending_states (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL,
    UNIQUE (session, key)
) STRICT;

-- The conversation's half of each rewind and redo, and its journal: a move is logged as pending
-- before any file changes, and takes effect once the restore with the same id has landed.
CREATE TABLE moves (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL UNIQUE,
    session TEXT NOT NULL,
    -- The session to go on in: the same one, or a fork.
    landing TEXT NOT NULL,
    state   TEXT NOT NULL CHECK (state IN ('pending', 'undoable', 'final')),
    time    INTEGER NOT NULL,
    body    TEXT NOT NULL
) STRICT;
CREATE INDEX moves_by_session ON moves (session);
CREATE INDEX moves_by_landing ON moves (landing);
CREATE INDEX pending_moves ON moves (seq) WHERE state = 'pending';

-- Which of a workspace's checkpoint stores took the steps of each user message. Like the steps, a row
-- outlives its message, which an import may bring back.
CREATE TABLE step_stores (
    message   TEXT NOT NULL,
    workspace TEXT NOT NULL,
    store     INTEGER NOT NULL,
    PRIMARY KEY (message, workspace, store)
) STRICT, WITHOUT ROWID;

-- Lines that a session's head has left.
CREATE TABLE lines (
    session  TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    tip      TEXT NOT NULL,
    base     TEXT NOT NULL,
    text     TEXT NOT NULL,
    messages INTEGER NOT NULL,
    left_at  INTEGER NOT NULL,
    PRIMARY KEY (session, tip)
) STRICT;
