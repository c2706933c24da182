import csv

import pytest
from msgspec.msgpack import encode

from orchestrator.model.schedule import Schedule
from orchestrator.model.stored_game import EncodedGame
from orchestrator.reporting.csv_export import write_csv_files
from orchestrator.storage.store import Store
from tests.harness.scripted_games import encode_provenance
from tests.harness.tournaments import (
    PUZZLE_DIRECTORY,
    create_aggregator,
    create_result,
    schedule_tournament,
)

FILE_NAMES = ("games.csv", "standings.csv")
GOSSIP = "{game: gossip, params: {turns: 5}, groups_per_game: 2, repeats: 5}"


@pytest.fixture
def export_csv(tmp_path):
    """Store the games that `select_games` returns, write the files, and return their directory."""

    def store_and_export(text, groups, select_games=list, name="results"):
        configurations = schedule_tournament(tmp_path, text, groups)
        schedule = Schedule("seed", configurations, {"puzzle": str(PUZZLE_DIRECTORY)})
        with Store.open_for_writing(tmp_path / name) as store:
            store.write_schedule(schedule)
            for aggregator, games in map(create_aggregator, configurations):
                for game in select_games(games):
                    result = create_result(aggregator, game, [-1.5, 2], {"group_score": 45.5})
                    provenance = encode_provenance(aggregator.configuration, game)
                    store.add_games(
                        [EncodedGame(game.id, encode(result), provenance, b"", b"", [])]
                    )
            assert len(write_csv_files(store, schedule)) == len(configurations)
        return tmp_path / name

    return store_and_export


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_write_csv_files_writes_documented_columns(export_csv):
    directory = export_csv(GOSSIP, "ab")
    games, standings = ((directory / name).read_text().splitlines() for name in FILE_NAMES)
    assert games[0] == (
        "tournament,game_id,configuration,repeat,rotation,group,role,seats,score,status,illegal,"
        "cpu_seconds,host,submission,turns,group_score,played_at"
    )
    assert games[3].split(",", 2)[2] == (
        "turns=5 groups_per_game=2,0,1,b,guest,1,-1.5,ok,0,0.25,node,hash of b,5,45.5,"
    )
    assert standings[:2] == [
        "tournament,configuration,role,metric,group,games,mean,ci_low,ci_high,"
        "rank,rank_best,rank_worst,faults,raw_mean,note",
        "t,turns=5 groups_per_game=2,guest,score,a,10,0.25,0.25,0.25,1,1,2,0,0.25,",
    ]
    assert (len(games), len(standings)) == (21, 9)
    assert standings[-1].startswith("t,overall,guest,group_score,b,")


def test_write_csv_files_is_independent_of_play_order(export_csv):
    first, second = export_csv(GOSSIP, "abc"), export_csv(GOSSIP, "cba", reversed, "other")
    for name in FILE_NAMES:
        assert (first / name).read_bytes() == (second / name).read_bytes()


def test_write_csv_files_lists_all_games_and_ranks_only_complete_deals(export_csv):
    directory = export_csv(GOSSIP, "ab", lambda scheduled_games: scheduled_games[:3])
    assert len(read_rows(directory / "games.csv")) == 6
    assert {(row["games"], row["ci_low"]) for row in read_rows(directory / "standings.csv")} == {
        ("2", "")
    }


def test_write_csv_files_escapes_formulas(export_csv):
    directory = export_csv(GOSSIP, ["=1+1", "@x", '-a,"b"\nc'])
    for name in FILE_NAMES:
        assert {row["group"] for row in read_rows(directory / name)} == {
            "'=1+1",
            "'@x",
            '\'-a,"b"\nc',
        }


def test_write_csv_files_writes_utf8_without_bom(export_csv):
    directory = export_csv(GOSSIP, ["Zo\xeb", "b"])
    for name in FILE_NAMES:
        assert (directory / name).read_bytes().startswith(b"tournament,")
        actual = {(row["tournament"], row["group"]) for row in read_rows(directory / name)}
        assert actual == {("t", "Zo\xeb"), ("t", "b")}


def test_write_csv_files_prefixes_params_that_collide_with_columns(export_csv):
    directory = export_csv("{game: PUZZLE, params: {note: =A1, noise: -2, weights: [[1, 2]]}}", "a")
    row = read_rows(directory / "games.csv")[0]
    actual = [row[key] for key in ("param_seats", "note", "noise", "weights", "board", "steps")]
    assert actual == ["1", "'=A1", "-2.0", "[1,2]", "empty", ""]


def test_write_csv_files_keeps_previous_files_on_error(export_csv, monkeypatch):
    directory = export_csv(GOSSIP, "ab")
    previous_content = (directory / "games.csv").read_bytes()
    monkeypatch.setattr(Store, "iter_results", lambda *_: 1 / 0)
    with Store.open_for_reading(directory) as store, pytest.raises(ZeroDivisionError):
        write_csv_files(store, store.read_schedule())
    assert (directory / "games.csv").read_bytes() == previous_content
    assert list(directory.glob(".*")) == []
