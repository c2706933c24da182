"""Tests the migration on stores that tourney 0.1.0 wrote, against raw reads of their tables."""

import contextlib
import signal
import sqlite3
import subprocess
import sys

import pytest
import zstandard
from msgspec.msgpack import decode

from orchestrator.model.hashing import hash_value
from orchestrator.model.schedule import GameSetup, Schedule
from orchestrator.model.seed_state import RevealedDeals
from orchestrator.model.stored_game import GameProvenance
from orchestrator.storage.store import STORE_FILE, Store

# Sends itself SIGKILL before SQL statement number argv[2]. The small cache forces uncommitted
# pages into the WAL.
KILLED_MIGRATION = """
import itertools, os, signal, sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
connection.executescript("PRAGMA journal_mode = WAL; PRAGMA cache_size = 1")
counter = itertools.count()
def trace_statement(statement):
    if sys.argv[2] in (str(next(counter)), statement):
        os.kill(os.getpid(), signal.SIGKILL)
connection.set_trace_callback(trace_statement)
from orchestrator.storage.migration import migrate_file
migrate_file(connection)
"""


def select_rows(directory, query):
    with contextlib.closing(sqlite3.connect(directory / STORE_FILE)) as connection:
        return connection.execute(query).fetchall()


def read_format_1(directory):
    """Return the decompressed facts, the game rows and the log rows."""
    facts = select_rows(directory, "SELECT * FROM facts")
    return (
        {name: zstandard.decompress(value) for name, value in facts},
        select_rows(directory, "SELECT * FROM results JOIN records USING (id)"),
        select_rows(directory, "SELECT owner, game, kind FROM logs"),
    )


def assert_store_is_complete(store, facts, games, logs):
    for name, value in facts.items():
        match name.split():
            case ["plan"]:
                assert store.read_schedule() == decode(value, type=Schedule)
            case ["setup", setup_hash]:
                assert store.read_setup(setup_hash) == decode(value, type=GameSetup)
                assert hash_value(store.read_setup(setup_hash)) == setup_hash
            case ["submission", content_hash]:
                assert store.read_submission(content_hash) == decode(value)
            case ["secret"]:
                assert store.read_secret() == decode(value)
            case ["sandbox"]:
                assert store.read_sandbox_name() == decode(value)
            case ["tried"]:
                assert store.read_startup_checks() == set(decode(value))
            case ["published"]:
                assert store.read_revealed_deals() == decode(value, type=RevealedDeals)
            case _:
                pytest.fail(f"fact {name!r} has no accessor")
    assert store.count_games() == len(games) == len(list(store.find_games())) > 0
    for game_id, *blobs in games:
        game = store.read_encoded_game(game_id)
        assert [game.result, game.provenance, game.curves, game.record] == blobs
        assert game.played_at is None
        provenance = decode(game.provenance, type=GameProvenance)
        for entrant in provenance.entrants:
            matches = store.find_games(
                tournament=provenance.tournament,
                configuration=provenance.configuration,
                group=entrant.group,
                submission=entrant.submission,
            )
            assert game_id in [match.id for match in matches]
    groups = {group for group, _, _ in logs}
    stored_logs = [(g, game_id, log.kind) for g in groups for game_id, log in store.iter_logs(g)]
    assert sorted(stored_logs) == sorted(logs)


@pytest.fixture(params=["results", "published", "group"])
def directory(request, released_course):
    return released_course / request.param


def test_migrate_file_preserves_all_data(directory):
    expected = read_format_1(directory)
    with Store.open_for_writing(directory):
        pass
    assert select_rows(directory, "PRAGMA user_version") == [(2,)]
    with Store.open_for_reading(directory) as store:
        assert_store_is_complete(store, *expected)


def test_migrate_file_produces_the_schema_of_a_new_store(released_course):
    query = (
        "SELECT t.name, c.* FROM sqlite_master t, pragma_table_info(t.name) c ORDER BY t.name, cid"
    )
    migrated, new = released_course / "results", released_course / "new"
    with Store.open_for_writing(migrated), Store.open_for_writing(new):
        assert select_rows(migrated, query) == select_rows(new, query)


@pytest.mark.parametrize("statement", ["5", "150", "COMMIT"])
def test_migrate_file_is_atomic_under_sigkill(released_course, statement):
    directory = released_course / "published"
    expected = read_format_1(directory)
    argv = [sys.executable, "-c", KILLED_MIGRATION, directory / STORE_FILE, statement]
    assert subprocess.run(argv).returncode == -signal.SIGKILL
    for open_store in Store.open_for_reading, Store.open_for_writing:
        assert read_format_1(directory) == expected
        with open_store(directory) as store:
            assert_store_is_complete(store, *expected)


def test_create_overlay_needs_no_write_access(directory, monkeypatch):
    expected, original = read_format_1(directory), (directory / STORE_FILE).read_bytes()
    connect = sqlite3.connect
    # File permissions do not restrict root, so open the file as SQLite does when they apply.
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, **options: connect(path.replace("=rw", "=ro"), **options)
    )
    with Store.open_for_reading(directory) as store:
        assert_store_is_complete(store, *expected)
    assert (directory / STORE_FILE).read_bytes() == original


def test_create_overlay_keeps_its_snapshot_during_a_migration(released_course):
    directory = released_course / "published"
    expected = read_format_1(directory)
    select_rows(directory, "PRAGMA journal_mode = WAL")
    with Store.open_for_reading(directory) as reader, Store.open_for_writing(directory):
        assert_store_is_complete(reader, *expected)
