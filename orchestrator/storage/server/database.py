"""A SQLite file that several threads and processes use."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from orchestrator.errors import UserError

SERVER_FORMAT = 1
_BUSY_TIMEOUT_SECONDS = 30

T = TypeVar("T")


class Database:
    """Each thread has its own connection. A statement outside `transaction` commits at once."""

    def __init__(self, path: Path, script_name: str, *, is_durable: bool) -> None:
        """Open or create `path`. With `is_durable`, a commit also survives a power failure."""
        self._path, self._is_durable, self._local = path, is_durable, threading.local()
        version = self.execute("PRAGMA user_version").fetchone()[0]
        if version > SERVER_FORMAT:
            raise UserError(
                f"{path} has format {version}, but this tourney reads up to format "
                f"{SERVER_FORMAT}. Upgrade tourney to open it."
            )
        if not version:
            script = Path(__file__).with_name(script_name).read_text("utf-8")
            self._get_connection().executescript(
                f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {script}"
                f"PRAGMA user_version = {SERVER_FORMAT}; COMMIT;"
            )

    def _get_connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = sqlite3.connect(self._path, _BUSY_TIMEOUT_SECONDS, isolation_level=None)
            connection.row_factory = sqlite3.Row
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._is_durable else 'NORMAL'}")
            self._local.connection = connection
        return connection

    def execute(self, statement: str, *parameters: Any) -> sqlite3.Cursor:
        return self._get_connection().execute(statement, parameters)

    def select_records(self, record_type: type[T], query: str, *parameters: Any) -> list[T]:
        """Convert each row of `query` to a `record_type`, by column name."""
        rows = self.execute(query, *parameters).fetchall()
        return [msgspec.convert(dict(row), record_type, strict=False) for row in rows]

    def select_value(self, query: str, *parameters: Any) -> Any:
        """Return the first column of the first row, or None if there is no row."""
        rows = self.execute(query, *parameters).fetchall()
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._get_connection() as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield
