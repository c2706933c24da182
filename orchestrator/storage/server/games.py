"""The server's practice games, and the snapshots that the pages display."""

import json
import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.msgpack import decode

from orchestrator.model.results import ILLEGAL_LOG_TYPE, GameResult
from orchestrator.model.schedule import Configuration
from orchestrator.model.server import GameDetails, PlayedGame
from orchestrator.model.stored_game import EncodedGame
from orchestrator.storage.encoding import pack_value, unpack_value
from orchestrator.storage.server.database import Database
from sandbox.seat_status import SeatStatus

_SELECT_PLAYED_GAMES = """
    SELECT g.id, g.game, tournament, configuration, played_at, groups, role, version, score, fault
    FROM participants AS p JOIN games AS g ON g.id = p.game_id
    WHERE p."group" = ? AND {} ORDER BY p.rowid DESC LIMIT ?
"""

T = TypeVar("T")


class ServerGames(Database):
    def __init__(self, directory: Path) -> None:
        super().__init__(directory / "games.sqlite", "games.sql", is_durable=False)

    def add_game(
        self,
        configuration: Configuration,
        encoded_game: EncodedGame,
        details: GameDetails,
        versions: Mapping[str, int | None],
        requester: str | None,
    ) -> None:
        """Store a game, unless it is stored. A requested game is listed for `requester` only."""
        game_id, game = encoded_game.id, configuration.setup.game
        results = decode(encoded_game.result, type=GameResult).group_results
        groups = json.dumps(sorted({result.group for result in results}))
        row = (game_id, game, configuration.tournament, configuration.name, time.time(), groups)
        with self.transaction():
            statement = "INSERT OR IGNORE INTO games VALUES (?, ?, ?, ?, ?, ?, ?)"
            if not self.execute(statement, *row, encoded_game.result).rowcount:
                return
            self.execute("INSERT INTO game_details VALUES (?, ?)", game_id, pack_value(details))
            for result in (each for each in results if requester in (None, each.group)):
                fault = ILLEGAL_LOG_TYPE if result.illegal else ""
                self.execute(
                    "INSERT INTO participants VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    *(game_id, game, result.group, result.role),
                    configuration.entrants[result.group].submission,
                    versions.get(result.group),
                    result.score,
                    fault if result.status == SeatStatus.OK else result.status,
                    requester is not None,
                )

    def read_results(self, game_ids: Collection[str]) -> dict[str, GameResult]:
        query = "SELECT id, result FROM games WHERE id IN (SELECT value FROM json_each(?))"
        rows = self.execute(query, json.dumps(list(game_ids)))
        return {row["id"]: decode(row["result"], type=GameResult) for row in rows}

    def delete_superseded_games(self, scheduled_ids: Collection[str], kept_count: int) -> None:
        """Delete the games outside `scheduled_ids`, except for the newest `kept_count`."""
        query = (
            "SELECT json_group_array(id) FROM (SELECT id FROM games"
            " WHERE id NOT IN (SELECT value FROM json_each(?))"
            " ORDER BY rowid DESC LIMIT -1 OFFSET ?)"
        )
        game_ids = self.select_value(query, json.dumps(list(scheduled_ids)), kept_count)
        with self.transaction():
            for table, column in (
                ("games", "id"),
                ("game_details", "id"),
                ("participants", "game_id"),
            ):
                condition = f"{column} IN (SELECT value FROM json_each(?))"
                self.execute(f"DELETE FROM {table} WHERE {condition}", game_ids)

    def list_games(
        self, game: str, group: str, max_count: int, *, is_requester: bool
    ) -> list[PlayedGame]:
        """Return the group's board games or requested games, newest first."""
        condition = "p.game = ? AND is_requester = ?"
        return self._select_games(condition, group, game, is_requester, max_count)

    def list_faulted_games(
        self, game: str, group: str, submission: str, max_count: int
    ) -> list[PlayedGame]:
        condition = "p.game = ? AND submission = ? AND fault != ''"
        return self._select_games(condition, group, game, submission, max_count)

    def find_game(self, game_id: str, group: str) -> tuple[PlayedGame, GameDetails] | None:
        """Return a game only if it is listed for `group`."""
        games = self._select_games("p.game_id = ?", group, game_id, 1)
        blob = games and self.select_value("SELECT details FROM game_details WHERE id = ?", game_id)
        return (games[0], unpack_value(blob, GameDetails)) if blob else None

    def _select_games(self, condition: str, *parameters: Any) -> list[PlayedGame]:
        rows = self.execute(_SELECT_PLAYED_GAMES.format(condition), *parameters).fetchall()
        return [
            msgspec.convert({**row, "groups": json.loads(row["groups"])}, PlayedGame)
            for row in rows
        ]

    def count_faults(self, game: str, group: str, submission: str) -> dict[str, int]:
        """Return the number of games by fault type."""
        query = (
            'SELECT fault, count(*) FROM participants WHERE game = ? AND "group" = ?'
            " AND submission = ? AND fault != '' GROUP BY fault"
        )
        return {row[0]: row[1] for row in self.execute(query, game, group, submission).fetchall()}

    def write_snapshot(self, name: str, value: object) -> None:
        self.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?)", name, pack_value(value))

    def find_snapshot(self, name: str, value_type: type[T]) -> T | None:
        blob = self.select_value("SELECT value FROM snapshots WHERE name = ?", name)
        return unpack_value(blob, value_type) if blob else None
