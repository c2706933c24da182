"""The example groups and `house` guess correctly and within their costs, in seeded series."""

import random
from functools import cache
from itertools import pairwise, product
from statistics import fmean

import msgspec
import pytest

from engines.api import Deal
from engines.judge import parse_reply
from engines.mapset import GAME
from engines.mapset.messages import Params
from engines.mapset.player import Adversary, Guesser
from engines.sdk import create_player
from orchestrator.gameplay.driver import GameDriver
from tests.engines.example_submissions import run_player_module

GROUPS = ["house", "splitter", "pairs", "plodder"]


@cache
def load_player_class(group, base_class):
    values = run_player_module("mapset", group).values()
    [cls] = [value for value in values if base_class in getattr(value, "__bases__", ())]
    return cls


def play_series(guesser, adversary, n, rounds):
    """Return the cost of each round. An illegal move or a failed round raises."""
    random.seed(0)
    driver = GameDriver(GAME.play(Params(n, rounds), Deal(b"")))
    start = driver.step.requests[0]
    start.game, start.params = "mapset", {"n": n, "rounds": rounds}
    handlers = create_player(guesser, start).ask, create_player(adversary, start).choose

    def get_moves(step):
        [(seat, request)] = step.requests.items()
        reply = parse_reply(step.reply, msgspec.json.encode(handlers[seat](request)))
        return {seat: step.check(seat, reply) or reply}

    driver.submit_moves({})
    round_costs = driver.play_to_end(get_moves).curves["learning"][0]
    assert max(round_costs) < 10 * n
    return round_costs


def create_scripted_adversary(mappings):
    class Scripted(Adversary):
        def mapping(self, previous):
            return next(mappings)

    return Scripted


def create_random_adversary(n, *value_counts):
    """Sample each mapping from a value count in `value_counts`. None means a permutation."""

    def sample_mapping():
        value_count = random.choice(value_counts)
        values = random.sample(range(1, n + 1), value_count or n)
        return random.choices(values, k=n) if value_count else values

    return create_scripted_adversary(iter(sample_mapping, None))


def play_house_series(adversary, n, rounds):
    return play_series(load_player_class("house", Guesser), adversary, n, rounds)


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_guesser_solves_every_small_mapping(group, n):
    mappings = product(range(1, n + 1), repeat=n)
    assert (
        max(
            play_series(
                load_player_class(group, Guesser), create_scripted_adversary(mappings), n, n**n
            )
        )
        <= 3 * n
    )


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize("n", [1, 2, 5])
def test_adversary_plays_legal_mappings(group, n):
    assert (
        play_series(
            load_player_class("plodder", Guesser), load_player_class(group, Adversary), n, 12
        )
        == [n] * 12
    )


def test_guessers_differ_in_mean_cost():
    means = [
        fmean(
            play_series(load_player_class(group, Guesser), create_random_adversary(20, 20), 20, 40)
        )
        for group in GROUPS
    ]
    assert all(better + 1 < worse for better, worse in pairwise(means))


@pytest.mark.parametrize(
    ("value_count", "rounds", "max_mean_cost"),
    # With two values a series of 60 rounds has a deviation of 0.35 about its mean of 66.9.
    [(None, 20, 7.5), (100, 30, 18), (2, 60, 67.7), (4, 60, 65), (7, 60, 54)],
)
def test_house_guesser_mean_cost_at_n_100(value_count, rounds, max_mean_cost):
    assert (
        fmean(play_house_series(create_random_adversary(100, value_count), 100, rounds))
        <= max_mean_cost
    )


@pytest.mark.parametrize("n", [8, 16, 33])
def test_house_guesser_is_correct_on_changing_distributions(n):
    assert (
        max(play_house_series(create_random_adversary(n, None, None, None, 1, 2, 3, 7, n), n, 150))
        < 1.5 * n
    )


def test_house_guesser_distinguishes_near_permutations():
    permutations = [random.Random(seed).sample(range(1, 17), 16) for seed in range(64)]
    for argument, mapping in enumerate(permutations[3::4]):
        mapping[argument] = mapping[argument - 1]
    assert max(play_house_series(create_scripted_adversary(iter(permutations)), 16, 64)) < 16


def test_house_guesser_beats_one_by_one_on_skewed_mappings():
    skewed = iter(lambda: random.choices(range(1, 201), [2000] + [1] * 199, k=200), None)
    assert max(play_house_series(create_scripted_adversary(skewed), 200, 5)) < 150


def test_house_guesser_only_confirms_repeated_mapping():
    mappings = [[1, 2] * 20] * 4 + [[9, 4] * 20, [4, 9] * 19 + [9, 9]]
    series = play_house_series(create_scripted_adversary(iter(mappings)), 40, 6)
    assert series[3:5] == [2, 2]


def test_house_guesser_solves_permutation_of_1000_in_ten_queries():
    assert play_house_series(create_random_adversary(1000, None), 1000, 2) == [11, 10]


def test_house_adversary_exploits_pairs_guesser():
    assert (
        fmean(
            play_series(
                load_player_class("pairs", Guesser), load_player_class("house", Adversary), 30, 40
            )[20:]
        )
        == 30
    )


@pytest.mark.parametrize("weak_value_count", [4, 6, 30])
def test_house_adversary_finds_weak_value_count(weak_value_count):
    class Weak(load_player_class("house", Guesser)):
        """Wastes queries on mappings with exactly `weak_value_count` values."""

        def solve(self, previous):
            guess = yield from super().solve(previous)
            for _ in range(30 * (len(set(guess)) == weak_value_count)):
                yield []
            return guess

    assert fmean(play_series(Weak, load_player_class("house", Adversary), 30, 40)[20:]) > 30
