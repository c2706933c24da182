"""The example groups and `house` reach their expected scores, in seeded games played in process."""

import random
import sys
from itertools import pairwise
from statistics import fmean
from types import SimpleNamespace

import msgspec
import pytest

from engines.api import Deal
from engines.judge import parse_reply
from engines.sdk import open_seat
from engines.skittles import GAME
from engines.skittles.messages import Params
from engines.skittles.player import Choice, Friend, Mouthful, Trade
from orchestrator.gameplay.driver import GameDriver
from tests.engines.example_submissions import SUBMISSIONS_DIRECTORY

SUBMISSIONS = SUBMISSIONS_DIRECTORY / "skittles"
GROUPS = ["house", "trader", "taster", "gobbler"]
COURSE_PACKETS = [(1000, 20), (100, 3), (20, 2), (2, 4), (20, 4), (40, 20), (20, 20), (50, 1)]
encode = msgspec.json.encode


@pytest.fixture(scope="module", autouse=True)
def importable_groups():
    """Make each group's `player.py` importable as GROUP.player."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SUBMISSIONS)
        patch.syspath_prepend(SUBMISSIONS / "house")
        patch.setattr(sys, "dont_write_bytecode", True)
        yield
    for name in list(sys.modules):
        if name.split(".")[0] in {*GROUPS, "opponent_model", "market"}:
            del sys.modules[name]


def play_game(groups, params, seed):
    """Return the score of each seat. An illegal reply raises."""
    random.seed(seed)
    driver, handlers = GameDriver(GAME.play(params, Deal(str(seed).encode()))), []
    for seat, start in driver.step.requests.items():
        start.game, start.id, start.params = "skittles", seat, msgspec.to_builtins(params)
        group = groups[seat % len(groups)]
        entry = f"{group}.player:{group.title()}"
        handlers.append(open_seat(encode(start), "skittles", "friend", entry)[1])

    def get_moves(step):
        moves = {}
        for seat, request in step.requests.items():
            moves[seat] = parse_reply(step.reply, handlers[seat](encode(request)))
            step.check(seat, moves[seat])
        return moves

    driver.submit_moves({})
    return driver.play_to_end(get_moves).scores


def compute_mean_scores(groups, params, game_count):
    return list(
        map(fmean, zip(*(play_game(groups, params, s) for s in range(game_count)), strict=True))
    )


@pytest.mark.parametrize(
    ("param_values", "game_count", "min_score"),
    [
        ((5, 100, 5), 60, 1.2 * 6249),
        ((5, 400, 5), 40, 1.3 * 113119),
        ((8, 200, 10), 10, 1.15 * 23122),
    ],
)
def test_house_alone_exceeds_best_student_score(param_values, game_count, min_score):
    assert fmean(compute_mean_scores(["house"], Params(*param_values), game_count)) > min_score


@pytest.mark.parametrize(("better", "worse"), list(pairwise(GROUPS)))
def test_example_group_alone_outscores_next_group(better, worse):
    params = Params(packet=40)
    assert fmean(compute_mean_scores([better], params, 30)) > 1.3 * fmean(
        compute_mean_scores([worse], params, 30)
    )


def test_house_outscores_four_traders():
    house, *traders = compute_mean_scores(["house", *["trader"] * 4], Params(), game_count=100)
    assert house > 1.05 * fmean(traders)


@pytest.mark.parametrize(("packet", "colors"), COURSE_PACKETS)
@pytest.mark.parametrize("players", [2, 3, 5, 7])
def test_example_groups_play_course_grid_legally(players, packet, colors):
    for taste_mean, groups in (0.01, ["house"]), (0.5, GROUPS):
        scores = play_game(groups, Params(players, packet, colors, taste_mean), seed=players)
        assert len(scores) == players


@pytest.mark.parametrize("taste_mean", [-30, -5, 5, 30])
def test_house_adapts_mouthful_size_to_taste(taste_mean):
    score = fmean(play_game(["house"], Params(taste_mean=taste_mean), seed=0))
    assert score > (5000 if taste_mean > 0 else -200)


@pytest.mark.parametrize("group", ["house", "trader"])
@pytest.mark.parametrize("colors", [1, 2, 5])
def test_example_group_tolerates_unusual_offers(group, colors, monkeypatch):
    class Erratic(Friend):
        """Offers any part of its hand, often with one color on both sides, and accepts all."""

        def eat(self, request):
            return Mouthful(self.hand.index(max(self.hand)), 1)

        def offer(self, request):
            give = [random.choice([0, count, random.randint(0, count)]) for count in self.hand]
            return Trade(give, random.choice([give, random.sample(give, colors)]))

        def accept(self, request):
            return Choice(next((o.by for o in request.offers if self.can_pay(o)), None))

    monkeypatch.setitem(sys.modules, "erratic.player", SimpleNamespace(Erratic=Erratic))
    for seed in range(10):
        assert len(play_game([group, "erratic"], Params(4, 40, colors), seed)) == 4
