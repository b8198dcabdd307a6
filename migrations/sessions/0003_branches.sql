-- A worktree's folder is named by an id, so its workspace has a name of its own.
ALTER TABLE workspaces ADD COLUMN name TEXT;

-- No foreign key to the session: a worktree outlives a deleted conversation.
CREATE TABLE branches (
    id        TEXT PRIMARY KEY,
    workspace TEXT NOT NULL UNIQUE REFERENCES workspaces (id),
    session   TEXT NOT NULL UNIQUE,
    body      TEXT NOT NULL
) STRICT;

-- The journal. A row is written before each phase, with all that is needed to finish the work.
CREATE TABLE branch_operations (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT NOT NULL UNIQUE,
    -- The caller's own id for it, and what it asked.
    request    TEXT UNIQUE,
    asked      TEXT,
    unfinished INTEGER NOT NULL,
    body       TEXT NOT NULL,
    plan       TEXT NOT NULL
) STRICT;
CREATE INDEX unfinished_branch_operations ON branch_operations (seq) WHERE unfinished;

CREATE TABLE races (
    id   TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;

-- The last run of a race's check command in each worktree.
CREATE TABLE race_checks (
    branch TEXT PRIMARY KEY REFERENCES branches (id) ON DELETE CASCADE,
    body   TEXT NOT NULL
) STRICT;
