"""Play Skittles on the real rules, in process, with the shipped players.

As in a sandbox, each seat has its own random generator, seeded by the deal and the seat. Line-ups
of one deal therefore share their random numbers, which determines the variance of differences.
"""

import random
import runpy
from pathlib import Path

import msgspec

from engines import sdk
from engines.api import OUT, Deal, Reply
from engines.skittles.player import Choice
from orchestrator.gameplay.driver import GameDriver
from orchestrator.gameplay.referee import _derive_seat_seed
from orchestrator.model.results import GameResult, SeatResult, aggregate_group_results
from orchestrator.model.seating import assign_seats
from tests.harness.tournaments import load_game

GAME = load_game("skittles")
SUBMISSIONS = Path(__file__).parents[2] / "submissions" / "skittles"


def load_player_class(name):
    return runpy.run_path(str(SUBMISSIONS / name / "player.py"))[name.title()]


Trader = load_player_class("trader")


class Helper(Trader):
    """Extends `trader`: instead of declining, accepts the largest offer not for its best color."""

    def accept(self, request):
        choice = super().accept(request)
        if choice.accept is None and (colors := self.rank_colors()):
            offers = [o for o in request.offers if self.can_pay(o) and o.want[colors[-1]] == 0]
            if offers:
                return Choice(max(offers, key=lambda offer: sum(offer.want)).by)
        return choice


PLAYER_CLASSES = {name: load_player_class(name) for name in ("taster", "gobbler")}
PLAYER_CLASSES |= {"trader": Trader, "helper": Helper, "crasher": None}


def get_reply(player, request):
    if player is None:
        return OUT
    Trader.offer.__globals__["random"] = player.generator  # the other players do not import it
    player._track(request)
    return getattr(player, request.__struct_config__.tag)(request) or OUT


def play_game(params, scheduled_game, player_classes=PLAYER_CLASSES):
    """Return the result. A group's name, up to any hyphen, is a key of `player_classes`."""
    deal = Deal(scheduled_game.key)
    groups = [
        scheduled_game.groups[i]
        for i in assign_seats(GAME, params, deal, len(scheduled_game.groups))
    ]
    driver, players = GameDriver(GAME.play(params, deal)), []
    for group, (seat, start) in zip(groups, driver.step.requests.items(), strict=True):
        start.id, start.seed = seat, _derive_seat_seed(deal, seat)
        start.game, start.params = "skittles", msgspec.to_builtins(params)
        player_class = player_classes[group.partition("-")[0]]
        if player := player_class and sdk.create_player(player_class, start):
            player.generator = random.Random(start.seed)
        players.append(player)
    driver.submit_moves(dict.fromkeys(range(len(groups)), Reply()))
    outcome = driver.play_to_end(
        lambda step: {seat: get_reply(players[seat], step.requests[seat]) for seat in step.requests}
    )
    seats = [
        SeatResult(0, group, "friend", score, {}, "ok", 0, 0, "", "")
        for group, score in zip(groups, outcome.scores, strict=True)
    ]
    return GameResult("", 1e-3, {}, aggregate_group_results(seats))
