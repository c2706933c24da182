"""The error level of `repeats: auto`, in seeded runs through the real queue and standings.

`pytest -s` prints the measured rates. `SIMULATION_SCALE` multiplies the number of runs.
"""

import os
import random

import numpy as np
import pytest
from msgspec.structs import replace

from orchestrator.model.results import GameResult, GroupResult
from orchestrator.model.schedule import StopReason
from orchestrator.ranking import sequential
from orchestrator.ranking.overall import compute_overall_standings
from tests.harness.simulated_run import MemoryStore, continue_configuration, simulate_run
from tests.harness.tournaments import schedule_tournament

SCALE = float(os.environ.get("SIMULATION_SCALE", "1"))
AUTO_SKITTLES = "{game: skittles, params: {players: 2, packet: [10, 20]}, repeats: auto}"
AUTO_MAPSET = "{game: mapset, repeats: auto}"


def play_game(configuration, game):
    """Scores are skewed. The group `weak` scores less, and lowers its opponent's score."""
    # Not by game.id, which changes with unrelated settings such as the default limits.
    rng = random.Random(game.key + " ".join(game.groups).encode())
    is_mapset = configuration.setup.game == "mapset"
    roles = ["guesser", "adversary"] if is_mapset else ["friend"] * 2
    results = []
    for group, role in zip(game.groups, roles, strict=True):
        score = rng.gammavariate(4, 1) - 3 * ("weak" in game.groups) - 5 * (group == "weak")
        results.append(GroupResult(group, role, 1, score, {}, "ok", 0, 0))
    return GameResult("", 1e-3, {}, results)


def separates_copies(rows, role):
    ranges = [
        (row.rank_best, row.rank_worst)
        for row in rows
        if (row.role, row.metric) == (role, "score") and row.group != "weak"
    ]
    return any(worst - best + 1 < len(ranges) for best, worst in ranges)


@pytest.mark.parametrize(
    ("text", "role", "groups"),
    [
        (AUTO_SKITTLES, "friend", ["a", "b"]),
        (AUTO_SKITTLES, "friend", ["a", "b", "c", "weak"]),
        (AUTO_MAPSET, "guesser", ["a", "b", "c", "d", "weak"]),
    ],
    ids=["2 groups", "4 groups", "5 groups in two roles"],
)
def test_repeats_auto_holds_error_level_over_resumed_and_extended_runs(
    tmp_path, text, role, groups
):
    """Each trial is interrupted once, and raises `max_games` three times."""
    errors = []
    planned = schedule_tournament(tmp_path, text, groups)
    games_per_deal = planned[0].games_per_deal
    for seed in map(str, range(int(20 * SCALE))):
        configurations, store, is_separated = planned, MemoryStore(), np.zeros(2, bool)
        for deal_count, max_game_count in (
            (20, 15 * games_per_deal),
            (20, None),
            (30, None),
            (50, None),
            (70, None),
        ):
            configurations = [
                continue_configuration(each, deal_count * games_per_deal) for each in configurations
            ]
            aggregators = simulate_run(
                configurations, seed, play_game, store, max_game_count=max_game_count
            )
            configurations = [aggregator.configuration for aggregator in aggregators]
            if max_game_count is None:
                standings = (
                    aggregators[0].compute_standings(),
                    compute_overall_standings(aggregators),
                )
                is_separated |= [separates_copies(rows, role) for rows in standings]
        errors.append(is_separated)
    error_rate, overall_error_rate = np.mean(errors, axis=0)
    print(f"\n{len(errors)} trials of {groups}: {error_rate=:.1%} {overall_error_rate=:.1%}")
    assert max(error_rate, overall_error_rate) <= 0.05 + np.sqrt(0.05 * 0.95 / len(errors))


def test_get_level_share_sums_to_at_most_one_over_all_analyses(tmp_path):
    configuration = schedule_tournament(tmp_path, AUTO_SKITTLES, ["a", "b"])[0]
    interim_counts = [sequential.get_next_analysis(0)]
    while len(interim_counts) < 50:
        interim_counts.append(sequential.get_next_analysis(interim_counts[-1]))
    assert interim_counts[:3] == [8, 16, 32]
    shares = [sequential.get_level_share(configuration, count) for count in interim_counts]
    final_counts = tuple(range(5, 200))
    for count in final_counts:
        stopped = replace(
            configuration,
            repeats=count,
            stop_reason=StopReason.BUDGET,
            final_deal_counts=final_counts,
        )
        shares.append(sequential.get_level_share(stopped, count))
    assert 0.99 < sum(shares) <= 1


def test_repeats_auto_widens_intervals_by_its_level_share(tmp_path):
    configuration = schedule_tournament(tmp_path, AUTO_SKITTLES, ["a", "b"])[0]
    [auto] = simulate_run([continue_configuration(configuration, 40)], "1", play_game)
    [fixed] = simulate_run([replace(configuration, max_games=None, repeats=20)], "1", play_game)
    auto_row, fixed_row = auto.compute_standings()[0], fixed.compute_standings()[0]
    assert auto_row.mean == fixed_row.mean
    ratio = (auto_row.ci_high - auto_row.mean) / (fixed_row.ci_high - fixed_row.mean)
    assert ratio == pytest.approx(2.433 / 2.093, abs=1e-3)  # Student's t at 97.5% and at 95%
