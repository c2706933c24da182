"""Seeded tournaments with known true means, through the scheduler and the standings.

`pytest -s` prints the measured rates. `SIMULATION_SCALE` multiplies the number of runs.
"""

import os
from itertools import count

import numpy as np
import pytest

from engines import catalog
from orchestrator.model.game_ids import GameSequence
from orchestrator.model.results import GameResult, GroupResult
from orchestrator.ranking.standings import ResultAggregator
from tests.harness.tournaments import create_result, schedule_tournament

SCALE = float(os.environ.get("SIMULATION_SCALE", "1"))
GAME = catalog.load("gossip")  # for its declaration: one role, and a game-wide metric
# Skill, the effect on each other group in the game, and the probability of a crash.
COPY, WEAK, FLAKY, BROKEN = (100, 0, 0), (20, -10, 0), (100, 0, 0.5), (100, -15, 1)


def build_class(group_count):
    """Return the groups' traits, the identical programs first, and the number of those."""
    others = [WEAK, BROKEN, FLAKY] * (group_count // 12) or [WEAK, BROKEN]
    copy_count = group_count - len(others)
    return np.array([COPY] * copy_count + others), copy_count


def compute_true_means(traits, size):
    skill, effect, crash_probability = traits.T
    expected_skill = skill * (1 - crash_probability)
    contribution = expected_skill + (size - 1) * effect
    return {
        "score": expected_skill + effect + expected_skill.mean() + (2 * size - 3) * effect.mean(),
        "group_score": (contribution + (size - 1) * contribution.mean()) / size,
    }


def simulate_run(configuration, traits, seed):
    """As in Skittles, a score is a group's gain plus the mean gain of the others."""
    rng, indexes = np.random.default_rng(seed), dict(zip(configuration.entrants, count()))
    scheduled_games = list(GameSequence(str(seed), configuration))
    lineups = np.array(
        [[indexes[group] for group in scheduled_game.groups] for scheduled_game in scheduled_games]
    )
    skill, effect, crash_probability = np.moveaxis(traits[lineups], -1, 0)
    size = lineups.shape[1]
    deal_factors = rng.gamma(100, 1 / 100, (configuration.repeats, size))
    crashed = rng.random(lineups.shape) < crash_probability
    gains = (
        skill
        * deal_factors[[scheduled_game.repeat for scheduled_game in scheduled_games]]
        * ~crashed
    )
    gains += effect.sum(axis=1, keepdims=True) - effect + rng.gamma(4, 15, lineups.shape) - 60
    scores = gains + (gains.sum(axis=1, keepdims=True) - gains) / (size - 1)
    aggregator = ResultAggregator(GAME, configuration)
    games = zip(
        scheduled_games, scores.tolist(), crashed.tolist(), gains.mean(1).tolist(), strict=True
    )
    for scheduled_game, game_scores, crashes, group_score in games:
        group_results = [
            GroupResult(group, "guest", 1, score, {}, "crash" if crash else "ok", 0, 0)
            for group, score, crash in zip(scheduled_game.groups, game_scores, crashes, strict=True)
        ]
        aggregator.add_result(
            scheduled_game, GameResult("", 0, {"group_score": group_score}, group_results)
        )
    return aggregator.compute_standings()


@pytest.mark.parametrize(
    ("group_count", "size", "max_lineups", "rotate", "run_count"),
    [
        (6, 5, 100, True, 300),
        (12, 5, 5, True, 300),
        (12, 8, 3, True, 300),
        (40, 5, 8, True, 200),
        (150, 5, 30, True, 60),
        (40, 3, 14, False, 200),
    ],
)
@pytest.mark.slow
def test_compute_standings_meets_nominal_error_rates(
    tmp_path, group_count, size, max_lineups, rotate, run_count
):
    text = (
        f"{{game: gossip, groups_per_game: {size}, max_lineups: {max_lineups}, "
        f"rotate: {rotate}, repeats: 10}}"
    )
    groups = [f"g{index:03}" for index in range(group_count)]
    (configuration,) = schedule_tournament(tmp_path, text, groups)
    traits, copy_count = build_class(group_count)
    true_means, copies = compute_true_means(traits, size), set(groups[:copy_count])
    separated, covered = ({metric: [] for metric in true_means} for _ in range(2))
    for seed in range(int(run_count * SCALE)):
        standings = simulate_run(configuration, traits, seed)
        for metric, means in true_means.items():
            rows = sorted(
                (row for row in standings if row.metric == metric), key=lambda row: row.group
            )
            # The copies are the best groups, so only another copy can exclude one from rank 1.
            separated[metric].append(any(row.rank_best > 1 for row in rows if row.group in copies))
            covered[metric] += [
                row.ci_low <= mean <= row.ci_high for row, mean in zip(rows, means, strict=True)
            ]
    rates = {metric: (np.mean(separated[metric]), np.mean(covered[metric])) for metric in covered}
    for metric, (error_rate, coverage) in rates.items():
        print(f"\n{size} of {group_count}, {metric}: {error_rate=:.1%} {coverage=:.1%}", end="")
    for error_rate, coverage in rates.values():
        assert error_rate <= 0.05
        assert 0.93 <= coverage <= 0.97


def test_compute_standings_meets_error_rate_with_few_wins_and_losses(tmp_path):
    text = "{game: gossip, groups_per_game: 2, max_lineups: 20, repeats: 5}"
    (configuration,) = schedule_tournament(tmp_path, text, [f"g{index}" for index in range(40)])
    separated = []
    for seed in range(int(40 * SCALE)):
        rng, aggregator = np.random.default_rng(seed), ResultAggregator(GAME, configuration)
        for game in GameSequence(str(seed), configuration):
            aggregator.add_result(game, create_result(aggregator, game, rng.permutation([-1, 1])))
        separated.append(any(row.rank_best > 1 for row in aggregator.compute_standings()))
    print(f"\nwins and losses: error_rate={np.mean(separated):.1%}", end="")
    assert np.mean(separated) <= 0.05
