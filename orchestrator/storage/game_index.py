"""The index of stored games by tournament, configuration, group and submission."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import starmap

from orchestrator.model.stored_game import GameProvenance, GameSummary


def index_games(
    connection: sqlite3.Connection, games: Iterable[tuple[str, GameProvenance]]
) -> None:
    """Add (game id, provenance) pairs that are not indexed yet, in the current transaction."""
    configurations = _KeyNumbers(connection, "configurations", "tournament", "name")
    entrants = _KeyNumbers(connection, "entrants", "group_name", "submission")
    [last_number] = connection.execute("SELECT coalesce(max(number), 0) FROM games").fetchone()
    game_rows, participant_rows = [], []
    for number, (game_id, provenance) in enumerate(games, last_number + 1):
        configuration = configurations[provenance.tournament, provenance.configuration]
        game_rows.append((number, game_id, configuration))
        participant_rows += [(number, entrants[e.group, e.submission]) for e in provenance.entrants]
    connection.executemany("INSERT INTO games VALUES (?, ?, ?)", game_rows)
    # A group that plays several roles occurs several times in `provenance.entrants`.
    connection.executemany("INSERT OR IGNORE INTO participants VALUES (?, ?)", participant_rows)


class _KeyNumbers(dict[tuple[str, str], int]):
    """Maps a two-column key to its row's `number`, and inserts the row if it is missing."""

    def __init__(self, connection: sqlite3.Connection, table: str, *columns: str) -> None:
        self._connection = connection
        self._select = f"SELECT number FROM {table} WHERE ({', '.join(columns)}) = (?, ?)"
        self._insert = f"INSERT INTO {table} ({', '.join(columns)}) VALUES (?, ?)"

    def __missing__(self, key: tuple[str, str]) -> int:
        row = self._connection.execute(self._select, key).fetchone()
        self[key] = row[0] if row else self._connection.execute(self._insert, key).lastrowid or 0
        return self[key]


def query_games(
    connection: sqlite3.Connection,
    tournament: str | None,
    configuration: str | None,
    group: str | None,
    submission: str | None,
) -> Iterator[GameSummary]:
    """Yield the games that match every filter that is not None, most recently stored first."""
    conditions, parameters = _build_conditions(tournament=tournament, name=configuration)
    entrant_conditions, entrant_parameters = _build_conditions(
        group_name=group, submission=submission
    )
    if entrant_parameters:
        conditions += (
            " AND EXISTS (SELECT 1 FROM participants WHERE game = games.number AND entrant IN"
            f" (SELECT number FROM entrants WHERE {entrant_conditions}))"
        )
    rows = connection.execute(
        "SELECT id, tournament, name, played_at FROM games"
        " CROSS JOIN configurations ON configurations.number = configuration"
        f" CROSS JOIN results USING (id) WHERE {conditions} ORDER BY games.number DESC",
        parameters + entrant_parameters,
    )
    return starmap(GameSummary, rows)


def _build_conditions(**filters: str | None) -> tuple[str, list[str]]:
    values = {column: value for column, value in filters.items() if value is not None}
    return " AND ".join(f"{column} = ?" for column in values) or "1", list(values.values())
