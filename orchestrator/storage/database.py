"""The SQLite file of a store: its format version, its tables and its journal mode."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from orchestrator.errors import UserError
from orchestrator.storage.locking import execute_when_unlocked, is_network_directory

STORE_FORMAT = 2
STORE_FILE = "store.sqlite"
BUSY_TIMEOUT_SECONDS = 60
_APPLICATION_ID = 0x746F7572


@contextlib.contextmanager
def add_path_to_errors(path: Path) -> Iterator[None]:
    """Prefix `path` to the message of an SQLite error, which names no file."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if not str(error).startswith(str(path)):
            error.args = (f"{path}: {error}",)
        raise


def set_journal_mode(connection: sqlite3.Connection, path: Path) -> None:
    """Use the WAL, unless `path` is on a network file system: its index is shared memory."""
    is_shared = is_network_directory(path.parent)
    journal_mode, synchronous = ("DELETE", "FULL") if is_shared else ("WAL", "NORMAL")
    execute_when_unlocked(connection, f"PRAGMA journal_mode = {journal_mode}", path)
    connection.execute(f"PRAGMA synchronous = {synchronous}")


def read_format(connection: sqlite3.Connection, path: Path) -> int:
    """Return the format version of the store at `path`, or 0 for an empty database."""
    try:
        application_id, version, table_count = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        raise UserError(f"{path} is not a tourney store: {error}") from None
    if table_count and application_id != _APPLICATION_ID:
        raise UserError(f"{path} is not a tourney store")
    if version > STORE_FORMAT:
        raise UserError(
            f"{path} has format {version}, but this tourney reads up to format {STORE_FORMAT}. "
            "Upgrade tourney to open it."
        )
    return int(version)


def create_tables(
    connection: sqlite3.Connection, script_name: str, *, is_temporary: bool = False
) -> None:
    """Run an SQL script inside the current transaction, which `executescript` would commit."""
    script = Path(__file__).with_name(script_name).read_text("utf-8")
    if is_temporary:
        script = script.replace("CREATE TABLE", "CREATE TEMP TABLE")
    for statement in script.split(";\n"):
        connection.execute(statement)


def create_schema(connection: sqlite3.Connection) -> None:
    with connection:
        connection.execute("BEGIN")
        create_tables(connection, "game_tables.sql")
        create_tables(connection, "schema.sql")
        connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {STORE_FORMAT}")
