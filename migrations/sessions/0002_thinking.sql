-- Thinking trees. Sessions are not foreign keys here: a tree stays readable when one is deleted.
CREATE TABLE thinking_trees (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    revision INTEGER NOT NULL DEFAULT 0,
    ended_at INTEGER
) STRICT;

-- Whether a node has started, or is writing a Handoff, is read from its session. So a crash can
-- leave no lock behind.
CREATE TABLE thinking_nodes (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
    tree       INTEGER NOT NULL REFERENCES thinking_trees (id) ON DELETE CASCADE,
    session    TEXT NOT NULL,
    parent     TEXT,
    title      TEXT NOT NULL,
    -- It takes no input until its parent has written its Handoff.
    waiting    INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    UNIQUE (tree, session)
) STRICT;
CREATE INDEX thinking_nodes_by_session ON thinking_nodes (session, tree);

-- Append-only: the newest of a kind is the one in force.
CREATE TABLE handoffs (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    tree        INTEGER NOT NULL,
    node        TEXT NOT NULL,
    kind        TEXT NOT NULL CHECK (kind IN ('inherited', 'current', 'final')),
    time        INTEGER NOT NULL,
    -- A final Handoff that the parent's conversation does not show yet.
    unannounced INTEGER NOT NULL,
    text        TEXT NOT NULL,
    FOREIGN KEY (tree, node) REFERENCES thinking_nodes (tree, session) ON DELETE CASCADE
) STRICT;
CREATE INDEX handoffs_by_node ON handoffs (tree, node, kind);
CREATE INDEX unannounced_handoffs ON handoffs (id) WHERE unannounced;

CREATE TRIGGER thinking_trees_go_with_their_last_session AFTER DELETE ON sessions BEGIN
    DELETE FROM thinking_trees
    WHERE id IN (SELECT tree FROM thinking_nodes WHERE session = OLD.id) AND NOT EXISTS (
        SELECT 1 FROM thinking_nodes n JOIN sessions s ON s.id = n.session WHERE n.tree = thinking_trees.id
    );
END;

-- How many messages between sessions each of the person's messages has led to.
CREATE TABLE bridge_chains (
    message TEXT PRIMARY KEY,
    sends   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
