"""Players written for the classroom APIs, run through the CLI."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest

PLAYERS_DIRECTORY = Path(__file__).parent / "classroom"


@pytest.fixture
def play_game(cli, tmp_path):
    """Return a function that plays one game with a fixed seed, and returns its seats."""

    def run_play(*arguments):
        process = cli("play", *arguments, "--json", "--seed", "1", cwd=tmp_path)
        return json.loads(process.stdout)["seats"]

    return run_play


def test_gossip_adapter_calls_methods_in_order_for_file_named_random(tmp_path, play_game):
    (tmp_path / "g9").mkdir()
    path = shutil.copy(PLAYERS_DIRECTORY / "team_9.py", tmp_path / "g9/random.py")
    seats = play_game("gossip", path, "-p", "turns=6")
    turn_pattern = "before (talk feedback after |listen (gossip )?after |move )"
    for seat in seats:
        assert (seat["status"], seat["illegal"]) == ("ok", 0)
        # A busy machine may stop a seat before it has reported the last turn.
        assert re.match(f"init ({turn_pattern}){{5}}before", " ".join(seat["log"].split()))
    assert any("gossip" in seat["log"] for seat in seats)


@pytest.mark.usefixtures("require_compilers")
@pytest.mark.slow
def test_skittles_adapter_runs_player_zipped_on_windows_with_simulator(tmp_path, play_game):
    source = (PLAYERS_DIRECTORY / "Swapper.java").read_bytes().replace(b"\n", b"\r\n")
    with zipfile.ZipFile(tmp_path / "g9.zip", "w") as archive:
        archive.writestr(
            "g9\\wrong directory\\Swapper.java", b"\xef\xbb\xbf// Jos\xe9\r\n" + source
        )
        archive.writestr("g9\\sim\\Offer.java", "package skittles.sim; public class Offer { ? }")
        archive.writestr("g9\\Unfinished.java", "package group.nine; class Unfinished { ? }")
    arguments = [
        "skittles",
        "g9.zip",
        "-p",
        "players=3",
        "-p",
        "packet=12",
        "--limit",
        "memory_mb=256",
    ]

    seats = play_game(*arguments, "--transcript", "lines.txt")

    transcript = [line.split(" ", 2) for line in (tmp_path / "lines.txt").read_text().splitlines()]
    trade_pattern = "(offerExecuted pickOffer|pickOffer|pickOffer offerExecuted)"
    call_pattern = (
        f"initialize (eat happier offer {trade_pattern} updateOfferExe )+eat happier updateOfferExe"
    )
    for seat in seats:
        assert (seat["status"], seat["illegal"]) == ("ok", 0), seat["log"]
        calls = list(map(json.loads, seat["log"].splitlines()))
        assert calls[0]["name"] == "group.nine.Swapper"
        assert re.fullmatch(call_pattern, " ".join(call["call"] for call in calls))
        gained = sum(call.get("gained", 0) for call in calls)
        assert gained == pytest.approx(seat["metrics"]["enjoyment"])
        lines = [json.loads(line) for seat_id, _, line in transcript if seat_id == str(seat["id"])]
        hands = [line["hand"] for line in lines if line.get("type") in ("eat", "accept")]
        assert [call["hand"] for call in calls if "hand" in call] == hands
    assert all("offerExecuted" in seat["log"] for seat in seats)

    assert [seat["log"] for seat in play_game(*arguments)] == [
        seat["log"] for seat in seats
    ]  # Math.random

    crashed = play_game(*arguments, "-p", "colors=1")[0]
    assert crashed["status"] == "crash"
    assert re.search(r"only one color\s+at group\.nine\.Swapper\.initialize", crashed["log"])


@pytest.mark.usefixtures("require_compilers")
def test_mapset_adapter_calls_methods_in_order(play_game):
    guesser, mapper = play_game(
        "mapset", PLAYERS_DIRECTORY / "Scripted.java", "-p", "n=2", "-p", "rounds=3"
    )
    assert guesser["score"] == pytest.approx((1 + 20 + 20) / 3)
    assert guesser["log"].splitlines() == [
        *("start 2", "result [1, 2]", "result [0]"),
        *("start 2", "result [-1]"),
        *("start 2", *["result [2]"] * 20),
    ]
    assert mapper["log"].splitlines() == [
        *("start 2", "q [1, 2]", "g [2, 1]"),
        *("start 2", "g [1, 1]"),
        *("start 2", *["q [1]"] * 2),  # the first n of 20 queries
    ]


def test_check_reports_entry_of_repository_whose_constructor_lacks_turns(tmp_path, cli):
    source = """class Player:
    def __init__(self, id, team_num, table_num, seat_num, unique_gossip, color): pass
    def get_action(self): return "listen", "left"
    def observe_before_turn(self, positions): pass
    def observe_after_turn(self, actions): pass
"""
    with zipfile.ZipFile(tmp_path / "g4.zip", "w") as archive:
        archive.writestr("repository/main.py", "")
        for name in "default_player", "team_3", "team_4":
            archive.writestr(f"repository/players/{name}.py", source)
    process = cli("check", "gossip", "g4.zip", "-p", "turns=2", cwd=tmp_path)
    assert process.returncode == 0, process.stdout + process.stderr
    assert process.stdout.splitlines()[1] == "    guest: players/team_4.py:Player"
    assert cli("play", "gossip", "g4.zip", "-p", "turns=1", cwd=tmp_path).returncode == 0
