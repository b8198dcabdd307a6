-- One workspace's log of changes. docs/checkpoints.md explains the format.
--
-- Each index is one more page to write at every step, so there are only those that a rewind or a diff needs.

-- Contents by git blob id, as zstd frames. With a base, the frame takes that content as its prefix.
CREATE TABLE objects (
    id BLOB NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    base BLOB,
    -- How many versions lie between the base and this one.
    distance INTEGER NOT NULL,
    data BLOB NOT NULL
) STRICT;

-- Contents that failed a check. The next scan stores them again if a file still holds them.
CREATE TABLE damaged (id BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE nodes (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    time INTEGER NOT NULL,
    author TEXT NOT NULL,
    label TEXT NOT NULL,
    session TEXT,
    -- Git's HEAD: empty before the first commit, null outside a repository.
    head TEXT,
    restore TEXT,
    reverses TEXT
) STRICT;
CREATE INDEX nodes_by_id ON nodes (id);

CREATE TABLE changes (
    node INTEGER NOT NULL,
    path TEXT NOT NULL,
    before BLOB NOT NULL,
    after BLOB NOT NULL,
    -- False for a parent folder of another change, and for a mere change of coverage.
    shown INTEGER NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (node, path)
) STRICT, WITHOUT ROWID;

-- The steps behind each node. A command that changed nothing has a row without a node.
CREATE TABLE steps (
    node INTEGER,
    id TEXT NOT NULL,
    session TEXT NOT NULL,
    message TEXT NOT NULL,
    chat_row TEXT NOT NULL,
    label TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- Git's HEAD when the step began.
    head TEXT,
    -- 'open' (at the time of this node), 'finished', 'killed' or 'pruned'.
    status TEXT NOT NULL
) STRICT;
CREATE INDEX steps_by_message ON steps (message);

-- Each time a restore flipped changes.undone, and to what.
CREATE TABLE marks (
    restore INTEGER NOT NULL,
    node INTEGER NOT NULL,
    path TEXT NOT NULL,
    undone INTEGER NOT NULL,
    PRIMARY KEY (restore, node, path)
) STRICT, WITHOUT ROWID;

-- The whole tree as of node summary.saved, one packed listing a folder.
CREATE TABLE folders (path TEXT NOT NULL UNIQUE, entries BLOB NOT NULL) STRICT;

-- One row.
CREATE TABLE summary (
    -- 0 before the first checkpoint.
    saved INTEGER NOT NULL,
    -- JSON: the uncovered paths in `folders`, with their reasons.
    uncovered TEXT NOT NULL,
    -- The store's size after the last pruning.
    pruned_bytes INTEGER NOT NULL,
    -- JSON: the review baseline.
    review TEXT,
    -- Tells this store from one that the folder had before.
    identity INTEGER NOT NULL
) STRICT;
INSERT INTO summary VALUES (0, '{}', 0, NULL, random());

-- The restore in progress, if any. Once `decided`, it is finished rather than taken back.
CREATE TABLE journal (id TEXT NOT NULL, decided INTEGER NOT NULL, intent TEXT NOT NULL) STRICT;
