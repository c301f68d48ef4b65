-- The run of the task file that a task belongs to.
ALTER TABLE runs ADD COLUMN parent TEXT;

-- What a step gave, by a hash of its inputs.
CREATE TABLE passes (
    key TEXT PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    json TEXT NOT NULL
);
