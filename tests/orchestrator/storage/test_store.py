import sqlite3

import pytest
from msgspec.msgpack import encode

from orchestrator.errors import RunError, UserError
from orchestrator.model.publication import Publication
from orchestrator.model.results import GameResult, SeatLog
from orchestrator.model.schedule import Entrant, ScheduledGame
from orchestrator.model.seed_state import SeedOverride
from orchestrator.model.stored_game import EncodedGame, GameProvenance, GameSummary
from orchestrator.storage import log_writer
from orchestrator.storage.database import STORE_FORMAT
from orchestrator.storage.store import STORE_FILE, Store


def create_game(
    game_id, host="h", logs=(), submission="v1", groups=("g", "other"), tournament="t", name="c"
):
    entrants = [Entrant(group, submission, ()) for group in groups]
    scheduled_game = ScheduledGame(game_id, b"", 0, 0, groups)
    provenance = encode(GameProvenance(tournament, name, "setup", scheduled_game, entrants))
    result = encode(GameResult(host, 0, {}, []))
    return EncodedGame(game_id, result, provenance, b"", b"", list(logs), 1_800_000_000)


def create_log(status, size, group="g"):
    return SeatLog(group, "role", status, 0, 1, f"a {status}", "x" * size)


@pytest.fixture
def store(tmp_path):
    with Store.open_for_writing(tmp_path) as store:
        yield store


def test_add_games_stores_each_game_once(store):
    store.add_games([create_game("g1", "first", [create_log("crash", 5)])])
    store.add_games([create_game("g1", "second", [create_log("crash", 5)]), create_game("g2")])
    results = store.iter_results(ScheduledGame(game_id, b"", 0, 0, ()) for game_id in ("g1", "g3"))
    assert [result and result.host for _, result in results] == ["first", None]
    assert (store.count_games(), len(list(store.iter_logs("g")))) == (2, 1)
    assert [game.id for game in store.find_games(group="g")] == ["g2", "g1"]
    assert store.read_played_at(["g1", "g3"]) == {"g1": 1_800_000_000}


def test_add_games_evicts_logs_without_a_fault_over_the_quota(store, monkeypatch):
    monkeypatch.setattr(log_writer, "LOG_BYTES_PER_SUBMISSION", 25)
    statuses = ["ok", "ok", "ok", "crash", "crash", "timeout"]
    for index, status in enumerate(statuses):
        logs = [create_log(status, 10), create_log("ok", 1, "other")]
        store.add_games([create_game(f"g{index}", logs=logs)])
    stored = sorted((game_id, log.message, len(log.text)) for game_id, log in store.iter_logs("g"))
    assert stored == [("g3", "a crash", 10), ("g4", "a crash", 10), ("g5", "a timeout", 0)]
    assert len(list(store.iter_logs("other"))) == len(statuses)
    store.add_games([create_game("g9", logs=[create_log("crash", 10)], submission="v2")])
    assert len(dict(store.iter_logs("g"))["g9"].text) == 10


def test_find_games_applies_every_filter(store):
    store.add_games([create_game("g1", groups=("a", "b")), create_game("g2", groups=("a", "a"))])
    store.add_games([create_game("g3", groups=("b",), submission="v2", name="large")])
    store.add_games([create_game("g4", groups=("a", "b"), tournament="final")])

    def find_ids(**filters):
        return [game.id for game in store.find_games(**filters)]

    assert find_ids() == ["g4", "g3", "g2", "g1"]
    assert find_ids(group="a") == ["g4", "g2", "g1"]
    assert find_ids(group="b", submission="v1") == ["g4", "g1"]
    assert find_ids(group="b", tournament="t") == ["g3", "g1"]
    assert find_ids(group="unknown") == []
    expected = [GameSummary("g3", "t", "large", 1_800_000_000)]
    assert list(store.find_games(tournament="t", configuration="large")) == expected


def test_course_state_round_trips(store):
    assert (store.find_schedule(), store.read_secret(), store.read_legacy_ids()) == (None,) * 3
    assert not store.has_recorded_publications()
    overrides = {"a": SeedOverride("007", None), "b": SeedOverride("x", "1")}
    revealed_deals = {"key": {("g", "v1")}, "no entrants": set()}
    publications = {"z": Publication([], [], 1, 2), "a": Publication([], [], 2, 2)}
    store.write_seed_overrides({"removed": SeedOverride("y", None)})
    store.write_seed_overrides(overrides)
    store.write_revealed_deals(revealed_deals)
    store.write_publications(publications)
    store.write_legacy_ids({})
    store.add_startup_checks(["a"])
    store.add_startup_checks(["a", "b"])
    store.add_submission("v1", b"archive")
    with Store.open_for_reading(store.directory) as reader:
        assert reader.read_seed_overrides() == overrides
        assert reader.read_revealed_deals() == revealed_deals
        assert list(reader.read_publications().items()) == list(publications.items())
        assert reader.has_recorded_publications()
        assert (reader.read_legacy_ids(), reader.read_startup_checks()) == ({}, {"a", "b"})
        assert (reader.read_submission("v1"), reader.read_submission("v2")) == (b"archive", None)


def test_transaction_rolls_back_every_write(store):
    with pytest.raises(KeyboardInterrupt), store.transaction():
        store.write_secret("s")
        store.add_games([create_game("g1")])
        raise KeyboardInterrupt
    assert (store.read_secret(), store.count_games(), list(store.find_games())) == (None, 0, [])


def test_open_for_reading_keeps_one_snapshot(store):
    store.add_games([create_game("g1")])
    with Store.open_for_reading(store.directory) as reader:
        store.add_games([create_game("g2")])
        assert (reader.count_games(), store.count_games()) == (1, 2)


def test_open_for_writing_rejects_a_second_writer(store):
    with pytest.raises(RunError, match="another tourney"):
        Store.open_for_writing(store.directory)


def test_open_for_writing_creates_one_private_file(tmp_path):
    with Store.open_for_writing(tmp_path) as store:
        store.write_secret("s")
    assert [(p.name, p.stat().st_mode & 0o77) for p in tmp_path.iterdir()] == [("store.sqlite", 0)]


@pytest.mark.parametrize("open_store", [Store.open_for_reading, Store.open_for_writing])
def test_open_rejects_a_newer_format_without_modifying_it(tmp_path, open_store):
    with Store.open_for_writing(tmp_path):
        pass
    sqlite3.connect(tmp_path / STORE_FILE).execute(f"PRAGMA user_version = {STORE_FORMAT + 1}")
    original = (tmp_path / STORE_FILE).read_bytes()
    with pytest.raises(UserError, match="Upgrade tourney"):
        open_store(tmp_path)
    assert (tmp_path / STORE_FILE).read_bytes() == original


def test_open_for_writing_rejects_another_file_type(tmp_path):
    (tmp_path / STORE_FILE).write_text("grades, " * 100)
    with pytest.raises(UserError, match="not a tourney store"):
        Store.open_for_writing(tmp_path)
