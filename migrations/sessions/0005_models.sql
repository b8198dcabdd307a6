ALTER TABLE inbox ADD COLUMN images TEXT NOT NULL DEFAULT '[]';

-- Which events show which stored images, so that an image goes with the last of them.
CREATE TABLE event_images (
    event INTEGER NOT NULL REFERENCES events (seq) ON DELETE CASCADE,
    image TEXT NOT NULL,
    PRIMARY KEY (event, image)
) STRICT, WITHOUT ROWID;

-- The title is only the start of the first message, so a generated one may replace it.
ALTER TABLE sessions ADD COLUMN title_is_excerpt INTEGER NOT NULL DEFAULT 0;

CREATE INDEX sessions_by_origin ON sessions (origin ->> 'session');
CREATE INDEX spending_by_time ON spending (time);
CREATE INDEX spending_by_session ON spending (session, time);

-- An update that leaves the head where it is comes from the person or a feature, not from a message.
CREATE TRIGGER note_given_title AFTER UPDATE OF title ON sessions
WHEN new.title_is_excerpt AND new.head = old.head AND new.title != old.title BEGIN
    UPDATE sessions SET title_is_excerpt = 0 WHERE id = new.id;
END;
