CREATE TABLE IF NOT EXISTS games (
    id TEXT PRIMARY KEY,
    game TEXT NOT NULL,
    tournament TEXT NOT NULL, -- empty for a requested game
    configuration TEXT NOT NULL,
    played_at REAL NOT NULL, -- Unix time in seconds
    groups TEXT NOT NULL, -- a JSON array
    result BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS game_details (id TEXT PRIMARY KEY, details BLOB NOT NULL);

CREATE TABLE IF NOT EXISTS participants (
    game_id TEXT NOT NULL,
    game TEXT NOT NULL,
    "group" TEXT NOT NULL,
    role TEXT NOT NULL,
    submission TEXT NOT NULL,
    version INTEGER,
    score REAL NOT NULL,
    fault TEXT NOT NULL, -- empty if there was none
    is_requester INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS participants_by_game_id ON participants (game_id);
CREATE INDEX IF NOT EXISTS participants_by_group ON participants (game, "group", is_requester);
CREATE INDEX IF NOT EXISTS faults ON participants (game, "group", submission, fault)
    WHERE fault != '';

-- What the process that plays games publishes for the pages.
CREATE TABLE IF NOT EXISTS snapshots (name TEXT PRIMARY KEY, value BLOB NOT NULL);
