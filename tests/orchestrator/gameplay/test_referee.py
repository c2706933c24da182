"""`Referee` with real seats, in Map that Set at n=2."""

import json

import pytest
from msgspec.structs import replace

from engines import catalog
from engines.api import Deal, Outcome, Start, begin
from orchestrator.errors import EngineError, InvalidSubmissionError, UserError
from orchestrator.gameplay.record import Playback
from orchestrator.gameplay.referee import BuiltPlayer, Referee
from orchestrator.model.schedule import GameSetup
from orchestrator.submissions.builder import build_submission
from sandbox.backends.selection import select_backend
from sandbox.errors import SandboxError
from sandbox.instances.pool import InstancePool
from sandbox.limits import Limits

GAME, DEAL = catalog.load("mapset"), Deal(b"key")
SETUP = GameSetup("mapset", 2, "", {"n": 2, "rounds": 5}, Limits(), "none", None, (), "")
SOURCES = {
    "guesser": "(Guesser):\n def solve(self, previous):\n  return (yield [1]) + (yield [2])",
    "adversary": "(Adversary):\n def mapping(self, previous): return [2, 1]",
    "illegal": "(Adversary):\n def mapping(self, previous): return [9, 9]",
    "crashing": "(Guesser):\n def __init__(self): raise ValueError('broken constructor')",
}


@pytest.fixture(scope="module")
def pool():
    backend, _ = select_backend("none", None)
    with InstancePool(backend) as pool:
        yield pool


@pytest.fixture(scope="module")
def players(pool):
    def build_player(group):
        source = f"from engines.mapset.player import *\nclass Mine{SOURCES[group]}\n"
        return BuiltPlayer(group, build_submission(pool, GAME, {"player.py": source.encode()}))

    return {group: build_player(group) for group in SOURCES}


def test_play_game_returns_scores_and_replayable_record(pool, players):
    referee = Referee(pool, GAME, SETUP)
    output = referee.play_game(DEAL, [players["guesser"], players["adversary"]])
    assert [(seat.group, seat.role, seat.score, seat.status) for seat in output.seats] == [
        ("guesser", "guesser", 2, "ok"),
        ("adversary", "adversary", 2, "ok"),
    ]
    assert Playback(GAME, referee.params, output.record).compute_outcome().scores == [2, 2]


def test_play_game_reports_every_line_to_observer(pool, players):
    lines = []
    referee = Referee(pool, GAME, SETUP, lambda *line: lines.append(line))
    referee.play_game(DEAL, [players["guesser"], players["adversary"]])
    requests = [json.loads(line) for seat, is_request, line in lines if seat == 1 and is_request]
    replies = [json.loads(line) for seat, is_request, line in lines if seat == 1 and not is_request]
    assert [request["type"] for request in requests] == ["start", *["choose"] * 5, "end"]
    assert replies == [{}, *[{"mapping": [2, 1]}] * 5]
    start = requests[0]
    assert (start["game"], start["role"], start["id"]) == ("mapset", "adversary", 1)
    assert (start["params"], start["seed"]) == (SETUP.params, DEAL.secret("seat 1") % 2**31)


def test_play_game_counts_all_illegal_replies_and_logs_three(pool, players):
    output = Referee(pool, GAME, SETUP).play_game(DEAL, [players["guesser"], players["illegal"]])
    seat = output.seats[1]
    assert (seat.status, seat.score, seat.illegal) == ("ok", 0, 5)
    assert seat.log.count('expected: "mapping" to be 2 values') == 3


def test_play_game_finishes_after_player_crash(pool, players):
    output = Referee(pool, GAME, SETUP).play_game(DEAL, [players["crashing"], players["adversary"]])
    assert [(seat.status, seat.score) for seat in output.seats] == [("crash", 20), ("ok", 2)]
    assert "broken constructor" in output.seats[0].log


@pytest.mark.parametrize(
    ("compute_outcome", "error_type", "message"),
    [
        (lambda: 1 / 0, EngineError, "ZeroDivisionError"),
        (lambda: Outcome([0]), EngineError, "1 entries for 2 seats"),
        # This module is outside `engines.`, so its I/O error counts as an infrastructure failure.
        (lambda: open("/dev/null/missing"), SandboxError, "Not a directory"),  # noqa: PTH123, SIM115
    ],
)
def test_play_game_classifies_errors(pool, players, compute_outcome, error_type, message):
    def play(params, deal):
        yield from begin([Start(), Start()])
        return compute_outcome()

    referee = Referee(pool, replace(GAME, play=play), SETUP)
    with pytest.raises(error_type, match=message):
        referee.play_game(DEAL, [players["guesser"], players["adversary"]])


def test_check_startup_rejects_only_failing_player(pool, players):
    referee = Referee(pool, GAME, SETUP)
    referee.check_startup(DEAL, players["guesser"], "guesser")
    with pytest.raises(InvalidSubmissionError, match="broken constructor"):
        referee.check_startup(DEAL, players["crashing"], "guesser")


@pytest.mark.parametrize(
    ("groups", "message"),
    [(["guesser"] * 3, "3 players are too many"), (["guesser"], "does not play adversary")],
)
def test_check_lineup_rejects_invalid_lineup(pool, players, groups, message):
    with pytest.raises(UserError, match=message):
        Referee(pool, GAME, SETUP).check_lineup([players[group] for group in groups])
