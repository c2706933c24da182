-- Course state, and the index of the games in game_tables.sql.
-- BLOB values are MessagePack, compressed with zstd.

-- Exactly one row. A NULL column has not been written yet.
CREATE TABLE metadata (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    secret TEXT, -- the seed of a course that sets no `seed:`
    sandbox_name TEXT, -- the backend that `sandbox: auto` selected in the first run
    has_recorded_publications INTEGER NOT NULL DEFAULT 0,
    legacy_ids BLOB,
    schedule BLOB
);
INSERT INTO metadata (id) VALUES (1);

CREATE TABLE setups (hash TEXT PRIMARY KEY, setup BLOB NOT NULL);
CREATE TABLE submissions (hash TEXT PRIMARY KEY, archive BLOB NOT NULL);
CREATE TABLE startup_checks (hash TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE seed_overrides (tournament TEXT PRIMARY KEY, seed TEXT NOT NULL, course_seed TEXT);
CREATE TABLE revealed_deals (key TEXT PRIMARY KEY, entrants BLOB NOT NULL);
CREATE TABLE publications (tournament TEXT PRIMARY KEY, publication BLOB NOT NULL);
CREATE TABLE archived_publications (
    number INTEGER PRIMARY KEY,
    tournament TEXT NOT NULL,
    publication BLOB NOT NULL
);

-- The index uses sequential integer keys, so that adding games only appends to its tables.
CREATE TABLE configurations (
    number INTEGER PRIMARY KEY,
    tournament TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (tournament, name)
);

CREATE TABLE entrants (
    number INTEGER PRIMARY KEY,
    group_name TEXT NOT NULL,
    submission TEXT NOT NULL,
    UNIQUE (group_name, submission)
);

CREATE TABLE games (
    number INTEGER PRIMARY KEY, -- insertion order
    id TEXT NOT NULL,
    configuration INTEGER NOT NULL REFERENCES configurations
);

CREATE TABLE participants (
    game INTEGER NOT NULL REFERENCES games,
    entrant INTEGER NOT NULL REFERENCES entrants,
    PRIMARY KEY (game, entrant)
) WITHOUT ROWID;
