"""Typed accessors for all that a store holds besides games."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from orchestrator.errors import RunError, UserError
from orchestrator.model.hashing import hash_value
from orchestrator.model.publication import ArchivedPublication, Publication
from orchestrator.model.schedule import GameSetup, Schedule
from orchestrator.model.seed_state import RevealedDeals, SeedOverride
from orchestrator.storage.database import STORE_FILE
from orchestrator.storage.encoding import pack_value, unpack_value
from orchestrator.storage.locking import execute_when_unlocked


class CourseState:
    """The base class of `Store`. Each write commits, unless it is inside `transaction`."""

    def __init__(self, directory: Path, connection: sqlite3.Connection) -> None:
        self.directory, self._connection = directory, connection
        self._setups: dict[str, GameSetup] = {}

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit all writes of the block together, or none. A nested block joins the outer one."""
        if self._connection.in_transaction:
            yield
            return
        with self._connection:
            execute_when_unlocked(self._connection, "BEGIN EXCLUSIVE", self.directory / STORE_FILE)
            yield

    def find_schedule(self) -> Schedule | None:
        blob = self._read_metadata("schedule")
        return None if blob is None else unpack_value(blob, Schedule)

    def read_schedule(self) -> Schedule:
        if schedule := self.find_schedule():
            return schedule
        raise UserError(f"{self.directory} holds no schedule yet; `tourney run` creates one")

    def write_schedule(self, schedule: Schedule) -> None:
        with self.transaction():
            for configuration in schedule.configurations:
                self.write_setup(configuration.setup)
            self._write_metadata("schedule", pack_value(schedule))

    def read_setup(self, setup_hash: str) -> GameSetup:
        if setup_hash not in self._setups:
            blob = self._select_value("SELECT setup FROM setups WHERE hash = ?", setup_hash)
            if blob is None:
                raise RunError(
                    f"{self.directory / STORE_FILE} is damaged: setup {setup_hash} is missing"
                )
            self._setups[setup_hash] = unpack_value(blob, GameSetup)
        return self._setups[setup_hash]

    def write_setup(self, setup: GameSetup) -> None:
        self._write_rows(
            "REPLACE INTO setups VALUES (?, ?)", [(hash_value(setup), pack_value(setup))]
        )

    def read_secret(self) -> str | None:
        """Return the generated seed, which applies if the course sets no `seed:`."""
        secret: str | None = self._read_metadata("secret")
        return secret

    def write_secret(self, secret: str) -> None:
        self._write_metadata("secret", secret)

    def read_sandbox_name(self) -> str | None:
        """Return the name of the backend that `sandbox: auto` keeps using."""
        name: str | None = self._read_metadata("sandbox_name")
        return name

    def write_sandbox_name(self, name: str) -> None:
        self._write_metadata("sandbox_name", name)

    def read_legacy_ids(self) -> dict[str, str] | None:
        """Return the harness ids of tourney 0.1.0, or None if they have not been saved yet."""
        blob = self._read_metadata("legacy_ids")
        return None if blob is None else unpack_value(blob, dict[str, str])

    def write_legacy_ids(self, legacy_ids: Mapping[str, str]) -> None:
        self._write_metadata("legacy_ids", pack_value(legacy_ids))

    def read_seed_overrides(self) -> dict[str, SeedOverride]:
        """Return the overrides by tournament name."""
        rows = self._connection.execute("SELECT tournament, seed, course_seed FROM seed_overrides")
        return {name: SeedOverride(seed, course_seed) for name, seed, course_seed in rows}

    def write_seed_overrides(self, overrides: Mapping[str, SeedOverride]) -> None:
        rows = [(name, override.seed, override.course_seed) for name, override in overrides.items()]
        self._replace_table("seed_overrides", rows)

    def read_revealed_deals(self) -> RevealedDeals:
        rows = self._connection.execute("SELECT key, entrants FROM revealed_deals")
        return {key: unpack_value(blob, set[tuple[str, str]]) for key, blob in rows}

    def write_revealed_deals(self, revealed_deals: RevealedDeals) -> None:
        rows = [(key, pack_value(entrants)) for key, entrants in revealed_deals.items()]
        self._replace_table("revealed_deals", rows)

    def has_recorded_publications(self) -> bool:
        """Return whether `write_publications` was ever called. tourney 0.1.0 recorded none."""
        return bool(self._read_metadata("has_recorded_publications"))

    def read_publications(self) -> dict[str, Publication]:
        """Return the current publications by tournament name."""
        query = "SELECT tournament, publication FROM publications ORDER BY rowid"
        rows = self._connection.execute(query)
        return {name: unpack_value(blob, Publication) for name, blob in rows}

    def write_publications(self, publications: Mapping[str, Publication]) -> None:
        rows = [(name, pack_value(publication)) for name, publication in publications.items()]
        with self.transaction():
            self._replace_table("publications", rows)
            self._write_metadata("has_recorded_publications", True)

    def read_archived_publications(self) -> list[ArchivedPublication]:
        """Return the publications of reopened tournaments, oldest first."""
        query = "SELECT publication FROM archived_publications ORDER BY number"
        return [
            unpack_value(row[0], ArchivedPublication) for row in self._connection.execute(query)
        ]

    def archive_publication(self, archived: ArchivedPublication) -> None:
        """Append `archived` to the archive and unfreeze its tournament, in one transaction."""
        with self.transaction():
            self._connection.execute(
                "INSERT INTO archived_publications (tournament, publication) VALUES (?, ?)",
                [archived.tournament, pack_value(archived)],
            )
            self._connection.execute(
                "DELETE FROM publications WHERE tournament = ?", [archived.tournament]
            )

    def read_startup_checks(self) -> set[str]:
        """Return the hashes of the startup checks that have passed."""
        return {row[0] for row in self._connection.execute("SELECT hash FROM startup_checks")}

    def add_startup_checks(self, check_hashes: Iterable[str]) -> None:
        self._write_rows("INSERT OR IGNORE INTO startup_checks VALUES (?)", zip(check_hashes))

    def read_submission(self, content_hash: str) -> bytes | None:
        """Return the archive of a submission's source files, or None if it is not stored."""
        blob = self._select_value("SELECT archive FROM submissions WHERE hash = ?", content_hash)
        return None if blob is None else unpack_value(blob, bytes)

    def add_submission(self, content_hash: str, archive: bytes) -> None:
        self._write_rows(
            "REPLACE INTO submissions VALUES (?, ?)", [(content_hash, pack_value(archive))]
        )

    def _select_value(self, query: str, *parameters: str) -> Any:
        row = self._connection.execute(query, parameters).fetchone()
        return row[0] if row else None

    def _read_metadata(self, column: str) -> Any:
        return self._select_value(f"SELECT {column} FROM metadata")

    def _write_metadata(self, column: str, value: object) -> None:
        self._write_rows(f"UPDATE metadata SET {column} = ?", [(value,)])

    def _write_rows(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._connection.executemany(statement, rows)

    def _replace_table(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        with self.transaction():
            self._connection.execute(f"DELETE FROM {table}")
            if rows:
                placeholders = ",".join("?" * len(rows[0]))
                self._connection.executemany(f"INSERT INTO {table} VALUES ({placeholders})", rows)
