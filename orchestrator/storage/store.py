"""The SQLite store of a results directory: course state, and games with their records and logs."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from more_itertools import chunked
from msgspec.msgpack import Decoder

from engines import catalog
from engines.api import Game
from orchestrator.errors import UserError
from orchestrator.model.results import CurveSeries, GameResult, SeatLog
from orchestrator.model.schedule import ScheduledGame
from orchestrator.model.stored_game import EncodedGame, GameProvenance, GameSummary, StoredGame
from orchestrator.storage import database, migration
from orchestrator.storage.course_state import CourseState
from orchestrator.storage.database import BUSY_TIMEOUT_SECONDS, STORE_FILE
from orchestrator.storage.encoding import unpack_value
from orchestrator.storage.game_index import index_games, query_games
from orchestrator.storage.locking import WRITER_TIMEOUT_SECONDS, hold_writer_lock
from orchestrator.storage.log_writer import LogWriter

__all__ = ["STORE_FILE", "Store"]

_IDS_PER_QUERY = 500
_decode_result = Decoder(GameResult).decode
_decode_provenance = Decoder(GameProvenance).decode
_decode_curves = Decoder(list[CurveSeries]).decode

_MigrationStep = Callable[[sqlite3.Connection], None]


def _open_database(path: Path) -> sqlite3.Connection:
    """Open an existing file. SQLite needs write access to recover it after a crash."""
    uri = f"{path.resolve().as_uri()}?mode=rw"
    return sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT_SECONDS)


class Store(CourseState):
    """Create one with `open_for_reading` or `open_for_writing`, in a `with` statement."""

    def __init__(
        self,
        directory: Path,
        connection: sqlite3.Connection,
        writer_lock: contextlib.ExitStack | None,
    ) -> None:
        super().__init__(directory, connection)
        self._writer_lock = writer_lock
        self._log_writer = LogWriter(connection)
        self._deferred_steps: set[_MigrationStep] = set()

    @staticmethod
    def exists(directory: Path) -> bool:
        """Return whether `directory` has a store whose creation was completed."""
        if not (path := directory / STORE_FILE).is_file():
            return False
        with (
            database.add_path_to_errors(path),
            contextlib.closing(_open_database(path)) as connection,
        ):
            return database.read_format(connection, path) > 0

    @classmethod
    def open_for_reading(cls, directory: Path) -> Self:
        """Open a consistent snapshot, also during a run. A format 1 file is not modified."""
        path = directory / STORE_FILE
        if not path.is_file():
            raise UserError(
                f"{directory} holds no results ({STORE_FILE}). Pass the results directory with "
                "--results, or create it with `tourney run`"
            )
        with database.add_path_to_errors(path), contextlib.ExitStack() as on_error:
            connection = _open_database(path)
            on_error.callback(connection.close)
            connection.execute("BEGIN")
            version = database.read_format(connection, path)
            if version == 0:
                raise UserError(f"{directory} holds no results yet")
            store = cls(directory, connection, None)
            if version == 1:
                migration.create_overlay(connection)
                store._deferred_steps = {migration.copy_submissions, migration.build_game_index}
            on_error.pop_all()
        return store

    @classmethod
    def open_for_writing(cls, directory: Path) -> Self:
        """Open the store as its only writer. Create or migrate it if necessary."""
        directory.mkdir(parents=True, exist_ok=True)
        path = directory / STORE_FILE
        with database.add_path_to_errors(path), contextlib.ExitStack() as on_error:
            writer_lock = on_error.enter_context(contextlib.ExitStack())
            writer_lock.enter_context(hold_writer_lock(directory))
            if not path.exists():
                path.touch(0o600)  # the file contains the secret seed
            connection = sqlite3.connect(path, timeout=WRITER_TIMEOUT_SECONDS)
            on_error.callback(connection.close)
            version = database.read_format(connection, path)
            database.set_journal_mode(connection, path)
            connection.execute("PRAGMA cache_size = -65536")
            if version == 0:
                database.create_schema(connection)
            elif version == 1:
                migration.migrate_file(connection)
            on_error.pop_all()
        return cls(directory, connection, writer_lock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if self._writer_lock is not None:
            # Without a WAL, the store is a single file that can be copied, and read in a read-only
            # directory. The switch fails while a reader is connected.
            with contextlib.suppress(sqlite3.OperationalError):
                self._connection.executescript(
                    "PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;"
                )
        self._connection.close()
        if self._writer_lock is not None:
            self._writer_lock.close()
        if isinstance(error, sqlite3.OperationalError):
            with database.add_path_to_errors(self.directory / STORE_FILE):
                raise error

    def _run_deferred_step(self, step: _MigrationStep) -> None:
        if step in self._deferred_steps:
            step(self._connection)
            self._deferred_steps.remove(step)

    def read_submission(self, content_hash: str) -> bytes | None:
        self._run_deferred_step(migration.copy_submissions)
        return super().read_submission(content_hash)

    def load_game(self, name: str) -> Game[Any]:
        """Load a game's rules, from the directory that the schedule names if it has one."""
        return catalog.load(self.read_schedule().game_directories.get(name, name), self.directory)

    def add_games(self, games: Iterable[EncodedGame]) -> None:
        """Insert `games` in one transaction. A game whose id is already stored is ignored."""
        execute = self._connection.execute
        with self.transaction():
            inserted = []
            for game in games:
                result_row = game.id, game.result, game.played_at
                if not execute(
                    "INSERT OR IGNORE INTO results VALUES (?, ?, ?)", result_row
                ).rowcount:
                    continue
                record_row = game.id, game.provenance, game.curves, game.record
                execute("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)", record_row)
                provenance = _decode_provenance(game.provenance)
                inserted.append((game.id, provenance))
                for log in game.logs:
                    entrant = next(e for e in provenance.entrants if e.group == log.group)
                    self._log_writer.add_log(game.id, entrant.submission, log)
            index_games(self._connection, inserted)

    def _select_by_id(self, table: str, column: str, game_ids: list[str]) -> dict[str, Any]:
        placeholders = ",".join("?" * len(game_ids))
        query = f"SELECT id, {column} FROM {table} WHERE id IN ({placeholders})"
        return dict(self._connection.execute(query, game_ids))

    def iter_results(
        self, games: Iterable[ScheduledGame]
    ) -> Iterator[tuple[ScheduledGame, GameResult | None]]:
        """Yield each game with its result, or with None if it has not been played."""
        for chunk in chunked(games, _IDS_PER_QUERY):
            blobs = self._select_by_id("results", "result", [game.id for game in chunk])
            for game in chunk:
                yield game, _decode_result(blobs[game.id]) if game.id in blobs else None

    def iter_curves(self, games: Iterable[ScheduledGame]) -> Iterator[CurveSeries]:
        """Yield the curves of those `games` that have been played."""
        for chunk in chunked(games, _IDS_PER_QUERY):
            blobs = self._select_by_id("records", "lines", [game.id for game in chunk])
            for game in chunk:
                if game.id in blobs:
                    yield from _decode_curves(blobs[game.id])

    def read_played_at(self, game_ids: Iterable[str]) -> dict[str, int | None]:
        """Return the Unix time of each stored game in `game_ids`; None for a format 1 game."""
        times: dict[str, int | None] = {}
        for chunk in chunked(game_ids, _IDS_PER_QUERY):
            times |= self._select_by_id("results", "played_at", chunk)
        return times

    def find_games(
        self,
        *,
        tournament: str | None = None,
        configuration: str | None = None,
        group: str | None = None,
        submission: str | None = None,
    ) -> Iterator[GameSummary]:
        """Yield the games that match all given filters, superseded ones too, newest first."""
        self._run_deferred_step(migration.build_game_index)
        return query_games(self._connection, tournament, configuration, group, submission)

    def count_games(self) -> int:
        return int(self._select_value("SELECT count(*) FROM results"))

    def iter_game_ids(self) -> Iterator[str]:
        """Yield the id of every stored game, superseded ones too."""
        return (row[0] for row in self._connection.execute("SELECT id FROM results"))

    def read_encoded_game(self, id_or_prefix: str) -> EncodedGame:
        """Return a game as it was stored, without its logs."""
        rows = self._connection.execute(
            "SELECT id, result, origin, lines, record, played_at"
            " FROM results JOIN records USING (id) WHERE id >= ? AND id < ? LIMIT 2",
            [id_or_prefix, id_or_prefix + "~"],
        ).fetchall()
        if len(rows) != 1:
            quantity = "more than one game" if rows else "no game"
            raise UserError(
                f"{self.directory} holds {quantity} whose id starts with {id_or_prefix!r}"
            )
        game_id, result, provenance, curves, record, played_at = rows[0]
        return EncodedGame(game_id, result, provenance, curves, record, [], played_at)

    def read_game(self, id_or_prefix: str) -> StoredGame:
        game = self.read_encoded_game(id_or_prefix)
        provenance = _decode_provenance(game.provenance)
        setup = self.read_setup(provenance.setup_hash)
        return StoredGame(
            provenance, setup, _decode_result(game.result), game.record, game.played_at
        )

    def iter_logs(self, group: str) -> Iterator[tuple[str, SeatLog]]:
        """Yield the (game id, log) pairs of `group`, including those of superseded games."""
        query = "SELECT game, log FROM logs WHERE owner = ?"
        for game_id, blob in self._connection.execute(query, [group]):
            yield game_id, unpack_value(blob, SeatLog)
