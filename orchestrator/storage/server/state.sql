CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS links (
    token TEXT PRIMARY KEY,
    audience TEXT NOT NULL,
    "group" TEXT NOT NULL, -- empty unless the audience is a group
    UNIQUE (audience, "group")
);

CREATE TABLE IF NOT EXISTS uploads (
    id INTEGER PRIMARY KEY,
    game TEXT NOT NULL,
    "group" TEXT NOT NULL,
    filename TEXT NOT NULL,
    directory_name TEXT NOT NULL, -- in uploads/
    byte_count INTEGER NOT NULL, -- as received; once it has passed, as unpacked
    began_at REAL NOT NULL, -- all times are Unix times in seconds
    status TEXT NOT NULL,
    message TEXT NOT NULL DEFAULT '',
    attempt_count INTEGER NOT NULL DEFAULT 0,
    retry_at REAL NOT NULL DEFAULT 0,
    version INTEGER,
    was_activated INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS uploads_by_group ON uploads ("group", game);
CREATE INDEX IF NOT EXISTS uploads_by_status ON uploads (status);

CREATE TABLE IF NOT EXISTS check_games (upload_id INTEGER PRIMARY KEY, details BLOB NOT NULL);

CREATE TABLE IF NOT EXISTS practice_requests (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- selects the deal, so it is never reused
    game TEXT NOT NULL,
    "group" TEXT NOT NULL,
    version INTEGER, -- NULL selects the active version
    role TEXT NOT NULL,
    opponent TEXT NOT NULL,
    error_message TEXT -- NULL while pending; the row is deleted once the game is stored
);
