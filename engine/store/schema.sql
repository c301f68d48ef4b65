CREATE TABLE runs (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    pipeline TEXT NOT NULL,
    title TEXT NOT NULL,
    head TEXT,
    started_ms INTEGER NOT NULL,
    -- Null until the run ends.
    status TEXT,
    stop_reason TEXT,
    -- It ran in the background, and nobody has looked at its result.
    unseen INTEGER NOT NULL DEFAULT 0,
    -- It left a deferred finding that is not known to be closed.
    deferring INTEGER NOT NULL DEFAULT 0,
    -- It made a branch that is not known to be gone.
    delivered INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX unfinished_runs ON runs (number) WHERE status IS NULL;

CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    run TEXT NOT NULL,
    json TEXT NOT NULL
);
CREATE INDEX events_of_run ON events (run);

-- What steps and the engine keep between runs.
CREATE TABLE memory (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE agent_calls (
    number INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    cost_usd REAL NOT NULL DEFAULT 0
);
