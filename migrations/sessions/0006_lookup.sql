ALTER TABLE sessions ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN unread INTEGER NOT NULL DEFAULT 0;
CREATE INDEX sessions_by_tree ON sessions (tree);

-- Most events follow their parent directly, so a path is a few unbroken stretches. Each begins at one of these.
CREATE INDEX stretch_starts ON events (seq) WHERE parent IS NOT seq - 1;

-- Holds no text. A message's rowid is its event's seq plus 2^40 and a tool call's is the seq alone,
-- so descending order is what was said, newest first, and then what was done.
CREATE VIRTUAL TABLE search_index USING fts5 (
    words,
    content = '',
    contentless_delete = 1,
    prefix = '1 2 3',
    tokenize = 'unicode61 remove_diacritics 2'
);

-- The last event that the index has seen. Logging an event does not wait for it.
CREATE TABLE search_cursor (seq INTEGER NOT NULL) STRICT;
INSERT INTO search_cursor VALUES (0);

CREATE TRIGGER deleted_events_leave_the_index AFTER DELETE ON events BEGIN
    DELETE FROM search_index WHERE rowid = OLD.seq;
    DELETE FROM search_index WHERE rowid = OLD.seq + (1 << 40);
END;
