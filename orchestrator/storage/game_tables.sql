-- Game data. Format 1 has the same tables, except for `results.played_at`.
-- BLOB values are MessagePack; `logs.log` is also compressed with zstd.

-- Separate from the large `records` rows, so that resuming and reporting read few pages.
CREATE TABLE results (
    id TEXT PRIMARY KEY,
    result BLOB NOT NULL, -- GameResult
    played_at INTEGER -- Unix time in seconds, or NULL for a game from format 1
) WITHOUT ROWID;

CREATE TABLE records (
    id TEXT PRIMARY KEY,
    origin BLOB NOT NULL, -- GameProvenance
    lines BLOB NOT NULL, -- list[CurveSeries]
    record BLOB NOT NULL -- Record
);

CREATE TABLE logs (
    owner TEXT NOT NULL, -- group name
    submission TEXT NOT NULL,
    kind TEXT NOT NULL,
    game TEXT NOT NULL,
    role TEXT NOT NULL,
    size INTEGER NOT NULL, -- bytes of log text, counted against the submission's quota
    log BLOB NOT NULL, -- SeatLog
    PRIMARY KEY (owner, submission, kind, game, role)
);
