-- How long the step had run when this row was written.
ALTER TABLE steps ADD COLUMN millis INTEGER NOT NULL DEFAULT 0;
