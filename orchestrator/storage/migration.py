"""The migration from store format 1, whose `facts` table held all course state by string key.

A writer migrates the file. A reader runs the same steps into temporary tables, which take
precedence over the file's tables, so that it needs no write access and changes nothing.
"""

import sqlite3

from more_itertools import chunked
from msgspec.msgpack import Decoder

from orchestrator.model.seed_state import RevealedDeals
from orchestrator.model.stored_game import GameProvenance
from orchestrator.storage.database import STORE_FORMAT, create_tables
from orchestrator.storage.encoding import pack_value, unpack_value
from orchestrator.storage.game_index import index_games

_GAMES_PER_CHUNK = 10_000


def migrate_file(connection: sqlite3.Connection) -> None:
    """Convert the file in one transaction: after a crash it is entirely format 1 or format 2."""
    with connection:
        connection.execute("BEGIN")
        connection.execute("ALTER TABLE results ADD COLUMN played_at INTEGER")
        create_tables(connection, "schema.sql")
        _copy_course_state(connection)
        copy_submissions(connection)
        build_game_index(connection)
        connection.execute("DROP TABLE facts")
        connection.execute(f"PRAGMA user_version = {STORE_FORMAT}")


def create_overlay(connection: sqlite3.Connection) -> None:
    """Present format 1 as format 2 to this connection.

    `copy_submissions` and `build_game_index` take time in proportion to the store's size, so the
    caller runs them on demand.
    """
    connection.execute("CREATE TEMP VIEW results AS SELECT *, NULL AS played_at FROM main.results")
    create_tables(connection, "schema.sql", is_temporary=True)
    _copy_course_state(connection)


def copy_submissions(connection: sqlite3.Connection) -> None:
    _copy_prefixed_facts(connection, "submission ", "submissions")


def build_game_index(connection: sqlite3.Connection) -> None:
    decode_provenance = Decoder(GameProvenance).decode
    rows = connection.execute("SELECT id, origin FROM records ORDER BY rowid")
    for chunk in chunked(rows, _GAMES_PER_CHUNK):
        index_games(connection, ((game_id, decode_provenance(blob)) for game_id, blob in chunk))


def _copy_prefixed_facts(connection: sqlite3.Connection, prefix: str, table: str) -> None:
    connection.execute(
        f"INSERT INTO {table} SELECT substr(name, ?), value FROM facts WHERE name GLOB ?",
        [len(prefix) + 1, f"{prefix}*"],
    )


def _copy_course_state(connection: sqlite3.Connection) -> None:
    _copy_prefixed_facts(connection, "setup ", "setups")
    facts = dict(
        connection.execute(
            "SELECT name, value FROM facts"
            " WHERE name IN ('plan', 'secret', 'sandbox', 'tried', 'published')"
        )
    )
    connection.execute("UPDATE metadata SET schedule = ?", [facts.get("plan")])
    for name, column in ("secret", "secret"), ("sandbox", "sandbox_name"):
        if name in facts:
            connection.execute(
                f"UPDATE metadata SET {column} = ?", [unpack_value(facts[name], str)]
            )
    if "tried" in facts:
        hashes = unpack_value(facts["tried"], set[str])
        connection.executemany("INSERT INTO startup_checks VALUES (?)", zip(hashes))
    if "published" in facts:
        revealed_deals = unpack_value(facts["published"], RevealedDeals)
        connection.executemany(
            "INSERT INTO revealed_deals VALUES (?, ?)",
            [(key, pack_value(entrants)) for key, entrants in revealed_deals.items()],
        )
