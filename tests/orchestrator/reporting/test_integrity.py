"""Simulated classes. Run this file with `python -m` for the rates in docs/grading.md."""

import random
import tempfile
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from msgspec.structs import replace

from engines.mapset.player import Adversary, Guesser
from orchestrator.reporting.integrity import find_integrity_issues
from tests.engines.mapset.test_submissions import GROUPS, load_player_class, play_series
from tests.harness.tournaments import create_result, create_tournament_aggregator

SKITTLES = "{game: skittles, params: {players: 3, packet: 20, colors: 3}, groups_per_game: 3, "
TOURNAMENTS = {
    "mapset": "{game: mapset, params: {n: 5}, repeats: 3}",
    "skittles": SKITTLES + "repeats: 6, max_lineups: 12, rotate: false}",
}
# Each returns a game's scores from the groups' skills, their pair effects and standard noise.
MODELS = {
    "additive": lambda own, others, pair, noise: own - others + noise,
    "multiplicative": lambda own, others, pair, noise: np.exp(own / 2 - others / 2 + noise / 4),
    "interacting": lambda own, others, pair, noise: own + pair + noise / 10,
    "unequal variances": lambda own, others, pair, noise: own + np.exp(own) * noise,
    "rare failures": lambda own, others, pair, noise: own + noise / 10 + 20 * (noise > 2),
}


def simulate_class(directory, game, model, group_count, rng, colluder_gain=0):
    """Return the flagged pairs. The groups g0 and g1 gain `colluder_gain` with each other."""
    groups = [f"g{index}" for index in range(group_count)]
    aggregator, games = create_tournament_aggregator(directory, TOURNAMENTS[game], groups)
    skills, pair_effects = rng.normal(size=(2, group_count)), rng.normal(size=[group_count] * 2)
    pair_effects = np.triu(pair_effects, 1) + np.triu(pair_effects, 1).T
    for scheduled_game in games:
        indexes = [int(group[1:]) for group in scheduled_game.groups]
        scores = MODELS[model](
            skills[0, indexes],
            skills[1, indexes].sum() - skills[1, indexes],
            pair_effects[np.ix_(indexes, indexes)].sum(axis=1),
            rng.normal(size=len(indexes)),
        )
        if {0, 1} <= set(indexes):
            scores += np.isin(indexes, [0, 1]) * colluder_gain * (-1 if game == "mapset" else 1)
        aggregator.add_result(scheduled_game, create_result(aggregator, scheduled_game, scores))
    return [finding.groups for finding in find_integrity_issues([aggregator])]


def count_flagged_classes(directory, game, model, group_counts):
    rng = np.random.default_rng(0)
    return sum(bool(simulate_class(directory, game, model, n, rng)) for n in group_counts)


@pytest.mark.parametrize("game", TOURNAMENTS)
def test_find_integrity_issues_flags_at_most_5_percent_of_honest_classes(tmp_path, game):
    counts = [count_flagged_classes(tmp_path, game, model, [6, 9] * 12) for model in MODELS]
    assert sum(counts) <= 0.05 * 24 * len(MODELS)


@pytest.mark.parametrize("game", TOURNAMENTS)
def test_find_integrity_issues_finds_a_mutual_gain(tmp_path, game):
    rng = np.random.default_rng(0)
    assert simulate_class(tmp_path, game, "additive", 9, rng, colluder_gain=10) == [("g0", "g1")]


def create_shared_mapping(round_index):
    return random.Random(f"shared {round_index}").choices(range(1, 7), k=6)


class SharingAdversary(Adversary):
    round_index = -1

    def mapping(self, previous):
        self.round_index += 1
        return create_shared_mapping(self.round_index)


class SharingGuesser(Guesser):
    round_index = -1

    def solve(self, previous):
        self.round_index += 1
        if previous and list(previous.mapping) == create_shared_mapping(self.round_index - 1):
            return create_shared_mapping(self.round_index)
        values = []
        for argument in range(1, 7):
            values += yield [argument]
        return values


def test_find_integrity_issues_finds_guessers_that_share_a_mapping_sequence(tmp_path):
    players = {g: [load_player_class(g, base) for base in (Guesser, Adversary)] for g in GROUPS}
    players |= dict.fromkeys("ab", (SharingGuesser, SharingAdversary))
    text = "{game: mapset, params: {n: 6}, repeats: 1}"
    aggregator, games = create_tournament_aggregator(tmp_path, text, players)
    for game in games:
        guesser, adversary = game.groups
        score = fmean(play_series(players[guesser][0], players[adversary][1], 6, 20))
        aggregator.add_result(game, create_result(aggregator, game, [score, score]))
    assert [finding.groups for finding in find_integrity_issues([aggregator])] == [("a", "b")]


def test_find_integrity_issues_lists_identical_submissions(tmp_path):
    aggregator, _ = create_tournament_aggregator(tmp_path, TOURNAMENTS["mapset"], "abc")
    entrants = aggregator.configuration.entrants
    entrants["c"] = replace(entrants["a"], group="c")
    assert [finding.groups for finding in find_integrity_issues([aggregator])] == [("a", "c")]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for game_name in TOURNAMENTS:
            for model_name in MODELS:
                sizes = [6, 8, 12, 20] * 50
                count = count_flagged_classes(Path(name), game_name, model_name, sizes)
                print(f"{game_name}, {model_name}: {count} of {len(sizes)}", flush=True)
