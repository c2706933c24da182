"""The example groups and `house` reach their expected scores, in seeded games played in process."""

import random
from statistics import fmean

import pytest

from engines.api import Deal
from engines.gossip import GAME
from engines.gossip.messages import Params
from engines.gossip.player import move
from engines.sdk import create_player
from orchestrator.gameplay.driver import GameDriver
from tests.engines.example_submissions import run_player_module


def play_game(groups, turns, seed=0, faulted_seats=()):
    """Return the group score, each group's mean score and the players. Illegal actions raise."""
    random.seed(seed)
    classes = [run_player_module("gossip", group)[group.title()] for group in groups]
    driver = GameDriver(GAME.play(Params(turns), Deal(bytes([seed]))))
    players = []
    for seat, start in driver.step.requests.items():
        start.game, start.id, start.params = "gossip", seat, {"turns": turns}
        players.append(create_player(classes[seat % len(groups)], start))
    driver.submit_moves({})
    for _ in range(turns):
        actions = {}
        for seat, turn in driver.step.requests.items():
            players[seat]._track(turn)
            actions[seat] = move([]) if seat in faulted_seats else players[seat].turn(turn)
            driver.step.check(seat, actions[seat])
        driver.submit_moves(actions)
    assert driver.is_finished
    outcome = driver.outcome
    means = [fmean(outcome.scores[first :: len(groups)]) for first in range(len(groups))]
    return outcome.metrics["group_score"], means, players


@pytest.mark.parametrize(
    ("turns", "min_score"),
    [(10, 280), (30, 1096), (60, 2300), (63, 2400), (120, 3850), (150, 4095)],
)
def test_house_alone_follows_script_and_reaches_min_score(turns, min_score):
    games = [play_game(["house"], turns, seed) for seed in range(3)]
    assert fmean(group_score for group_score, _, _ in games) >= min_score
    assert not any(player.solo for _, _, players in games for player in players)


@pytest.mark.parametrize("other_group", ["wallflower", "chatterbox", "mingler"])
def test_house_detects_other_group_within_two_turns(other_group):
    _, _, players = play_game(["house", other_group], turns=3)
    assert all(player.solo for player in players[::2])


@pytest.mark.parametrize("turns", [40, 70])
def test_house_continues_after_seat_fault(turns):
    group_score, _, _ = play_game(["house"], turns, faulted_seats={0})
    assert group_score > 12 * turns


def test_example_groups_differ_in_mixed_game():
    _, means, _ = play_game(["house", "mingler", "chatterbox", "wallflower"], turns=120)
    house, mingler, chatterbox, wallflower = means
    assert house > 2 * mingler
    assert mingler > 1.1 * chatterbox
    assert chatterbox > wallflower == 0
