"""The adjustment for opponents, through `ResultAggregator`."""

import random

import msgspec
import numpy as np
import pytest

from orchestrator.model.schedule import Configuration
from orchestrator.ranking.overall import compute_overall_standings
from tests.harness.tournaments import (
    create_aggregator,
    create_result,
    create_tournament_aggregator,
    schedule_tournament,
)

SAMPLED = "{game: skittles, max_lineups: 20, repeats: 12}"
GROUPS = "abcdefghi"


def add_random_results(aggregator, scheduled_games):
    rng = random.Random(0)
    games = [
        (game, create_result(aggregator, game, [rng.gauss(50, 9) for _ in game.groups]))
        for game in scheduled_games
    ]
    for game in games:
        aggregator.add_result(*game)
    return games


@pytest.mark.parametrize(("group_count", "size"), [(3, 2), (4, 3), (6, 5), (7, 3)])
def test_get_deal_values_matches_least_squares_fit(tmp_path, group_count, size):
    groups = GROUPS[:group_count]
    aggregator, scheduled_games = create_tournament_aggregator(
        tmp_path, f"{{game: skittles, groups_per_game: {size}, repeats: 1}}", groups
    )
    design, scores = [], []
    for scheduled_game, game_result in add_random_results(aggregator, scheduled_games):
        for group_result in game_result.group_results:
            opponents = [
                group in scheduled_game.groups and group != group_result.group for group in groups
            ]
            design.append([group == group_result.group for group in groups] + opponents)
            scores.append(group_result.score)
    self_effects, opponent_effects = np.linalg.lstsq(np.array(design, float), scores)[0].reshape(
        2, -1
    )
    assert aggregator.get_deal_values("friend", "score")[0] == pytest.approx(
        self_effects + (size - 1) * opponent_effects.mean()
    )


@pytest.mark.parametrize("size", [1, 4])
def test_compute_standings_uses_raw_means_for_one_or_all_groups(tmp_path, size):
    aggregator, scheduled_games = create_tournament_aggregator(
        tmp_path, f"{{game: skittles, groups_per_game: {size}}}", "abcd"
    )
    add_random_results(aggregator, scheduled_games)
    rows = aggregator.compute_standings()
    assert [row.mean for row in rows] == pytest.approx([row.raw_mean for row in rows])
    assert [(row.rank, row.rank_best, row.note) for row in rows] == [
        (rank, 1, "") for rank in (1, 2, 3, 4)
    ]


def test_compute_standings_ignores_arrival_order_and_earlier_calls(tmp_path):
    (aggregator, scheduled_games), (shuffled, _) = (
        create_tournament_aggregator(tmp_path, SAMPLED, GROUPS),
        create_tournament_aggregator(tmp_path, SAMPLED, GROUPS),
    )
    games = add_random_results(aggregator, scheduled_games)
    for game in random.Random(1).sample(games * 2, 2 * len(games)):
        shuffled.add_result(*game)
        shuffled.compute_standings()
    assert shuffled.compute_standings() == aggregator.compute_standings()
    assert compute_overall_standings([shuffled]) == compute_overall_standings([aggregator])
    for row in aggregator.compute_standings():
        scores = [
            group_result.score
            for _, game in games
            for group_result in game.group_results
            if group_result.group == row.group
        ]
        assert row.games == len(scores)
        assert row.raw_mean == pytest.approx(np.mean(scores))


def test_compute_standings_weights_raw_mean_by_game(tmp_path):
    aggregator, scheduled_games = create_tournament_aggregator(
        tmp_path, "{game: skittles, max_lineups: 2}", GROUPS
    )
    group_results = [
        group_result
        for _, game in add_random_results(aggregator, scheduled_games)
        for group_result in game.group_results
    ]
    assert {row.group: row.raw_mean for row in aggregator.compute_standings()} == pytest.approx(
        {
            group: np.mean(
                [
                    group_result.score
                    for group_result in group_results
                    if group_result.group == group
                ]
            )
            for group in GROUPS
        }
    )


def test_compute_standings_omits_ranges_for_stored_fixed_sample(tmp_path):
    stored = msgspec.to_builtins(schedule_tournament(tmp_path, SAMPLED, GROUPS)[0])
    del stored["sampled"]
    configuration = msgspec.convert(stored, Configuration)
    aggregator, scheduled_games = create_aggregator(configuration)
    assert [
        (game.rotation, game.groups) for game in scheduled_games
    ] == configuration.list_seatings() * 12
    add_random_results(aggregator, scheduled_games)
    for rows in aggregator.compute_standings(), compute_overall_standings([aggregator]):
        assert [row.rank for row in rows] == list(range(1, 10))
        assert {(row.rank_best, row.rank_worst) for row in rows} == {(None, None)}
        assert all("same sample" in row.note for row in rows)


def test_compute_standings_omits_rank_of_unranked_group(tmp_path):
    (configuration,) = schedule_tournament(tmp_path, "{game: skittles}", "abc")
    configuration.entrants["c"] = msgspec.structs.replace(configuration.entrants["c"], ranked=False)
    aggregator, scheduled_games = create_aggregator(configuration)
    for scheduled_game in scheduled_games:
        aggregator.add_result(
            scheduled_game,
            create_result(
                aggregator, scheduled_game, [ord(group) for group in scheduled_game.groups]
            ),
        )
    assert [
        (row.group, row.rank, row.rank_best, row.rank_worst)
        for row in aggregator.compute_standings()
    ] == [
        ("c", None, None, None),
        ("b", 1, 1, 1),
        ("a", 2, 2, 2),
    ]
