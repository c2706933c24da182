import random
from statistics import fmean

import msgspec
import pytest

from orchestrator.ranking.overall import compute_overall_standings
from orchestrator.ranking.standing_rows import GroupUsage
from tests.harness.tournaments import (
    create_aggregator,
    create_result,
    create_tournament_aggregator,
    schedule_tournament,
)

PAIRS = "{game: gossip, groups_per_game: 2, repeats: 6}"
SKILL = {"a": 1, "b": 5, "c": 3}


def get_column(rows, name, role=None, metric="score"):
    selected_rows = [row for row in rows if row.metric == metric and role in (None, row.role)]
    return {row.group: getattr(row, name) for row in selected_rows}


def test_compute_standings_is_independent_of_result_order(tmp_path):
    text = "{game: gossip, groups_per_game: 2, repeats: 400}"
    (aggregator, scheduled_games), (shuffled, _) = (
        create_tournament_aggregator(tmp_path, text, "abc"),
        create_tournament_aggregator(tmp_path, text, "abc"),
    )
    rng = random.Random(1)
    games = [
        (game, create_result(aggregator, game, [rng.random(), rng.random()]))
        for game in scheduled_games
    ]
    for game in games:
        aggregator.add_result(*game)
    for game in rng.sample(games * 2, 2 * len(games)):
        shuffled.add_result(*game)

    group_results = [group_result for _, result in games for group_result in result.group_results]
    means = {
        group: fmean(
            group_result.score for group_result in group_results if group_result.group == group
        )
        for group in "abc"
    }
    assert get_column(aggregator.compute_standings(), "raw_mean") == pytest.approx(means)
    assert get_column(aggregator.compute_standings(), "games") == dict.fromkeys("abc", 1600)
    assert shuffled.compute_standings() == aggregator.compute_standings()
    assert (
        shuffled.get_deal_values("guest", "score").tolist()
        == aggregator.get_deal_values("guest", "score").tolist()
    )


def test_compute_standings_counts_only_complete_deals(tmp_path):
    aggregator, scheduled_games = create_tournament_aggregator(tmp_path, PAIRS, "abc")
    for scheduled_game in scheduled_games[:5]:
        aggregator.add_result(scheduled_game, create_result(aggregator, scheduled_game, [1, 1]))
    assert aggregator.compute_standings() == compute_overall_standings([aggregator]) == []
    assert aggregator.compute_pair_means("guest") == {}

    aggregator.add_result(scheduled_games[5], create_result(aggregator, scheduled_games[5], [1, 1]))
    crashed = create_result(aggregator, scheduled_games[6], [99, 99])
    crashed.group_results[0].status = "crash"
    aggregator.add_result(scheduled_games[6], crashed)
    rows = [msgspec.structs.astuple(row)[4:13] for row in aggregator.compute_standings()]
    assert rows == [(group, 4, 1, None, None, 1, None, None, 0) for group in "abc"]


def test_compute_standings_attributes_game_metric_to_each_group(tmp_path):
    aggregator, scheduled_games = create_tournament_aggregator(tmp_path, PAIRS, "abc")
    for scheduled_game in scheduled_games:
        total = sum(map(SKILL.get, scheduled_game.groups))
        aggregator.add_result(
            scheduled_game,
            create_result(aggregator, scheduled_game, [0, 0], {"group_score": total}),
        )
    assert get_column(aggregator.compute_standings(), "raw_mean", metric="group_score") == {
        "b": 7,
        "c": 6,
        "a": 5,
    }
    assert get_column(aggregator.compute_standings(), "mean", metric="group_score") == {
        "b": 8,
        "c": 6,
        "a": 4,
    }
    assert get_column(aggregator.compute_standings(), "rank") == {"a": 1, "b": 1, "c": 1}
    assert aggregator.compute_pair_means("guest", "group_score")["a", "c"] == 4


def test_compute_standings_supports_lower_is_better_metric(tmp_path):
    aggregator, scheduled_games = create_tournament_aggregator(tmp_path, "{game: PUZZLE}", "abc")
    for scheduled_game in scheduled_games:
        result = create_result(aggregator, scheduled_game, [SKILL[scheduled_game.groups[0]]])
        result.group_results[0].metrics = {"steps": result.group_results[0].score}
        aggregator.add_result(scheduled_game, result)
    for rows in aggregator.compute_standings(), compute_overall_standings([aggregator]):
        assert list(get_column(rows, "rank").items()) == [("b", 1), ("c", 2), ("a", 3)]
        assert get_column(rows, "rank_worst", metric="steps") == {"a": 1, "c": 2, "b": 3}


def test_compute_usage_counts_faults_and_cpu_seconds(tmp_path):
    aggregator, scheduled_games = create_tournament_aggregator(
        tmp_path, "{game: PUZZLE, repeats: 4}", "a"
    )
    outcomes = [("ok", 0), ("ok", 3), ("crash", 1), ("crash", 0)]
    for scheduled_game, outcome in zip(scheduled_games, outcomes, strict=True):
        result = create_result(aggregator, scheduled_game, [0])
        result.group_results[0].status, result.group_results[0].illegal = outcome
        aggregator.add_result(scheduled_game, result)
    assert aggregator.compute_usage("solver") == {
        "a": GroupUsage(4, 4, 1.0, {"crash": 2, "illegal": 1})
    }
    assert (
        get_column(aggregator.compute_standings(), "faults")
        == get_column(compute_overall_standings([aggregator]), "faults")
        == {"a": 3}
    )


def play_series(aggregator, scheduled_games):
    """Score the guesser SKILL[guesser] + 10 * SKILL[adversary], and the adversary half of that."""
    for scheduled_game in scheduled_games:
        cost = SKILL[scheduled_game.groups[0]] + 10 * SKILL[scheduled_game.groups[1]]
        aggregator.add_result(
            scheduled_game, create_result(aggregator, scheduled_game, [cost, cost / 2])
        )
    return aggregator.compute_standings()


def test_compute_standings_adjusts_and_ranks_each_role(tmp_path):
    aggregator, scheduled_games = create_tournament_aggregator(tmp_path, "{game: mapset}", "abc")
    rows = play_series(aggregator, scheduled_games)
    assert get_column(rows, "mean", "guesser") == {"a": 31, "c": 33, "b": 35}
    assert get_column(rows, "rank", "guesser") == {"a": 1, "c": 2, "b": 3}
    assert get_column(rows, "mean", "adversary") == {"b": 26.5, "c": 16.5, "a": 6.5}
    assert get_column(rows, "rank", "adversary") == {"b": 1, "c": 2, "a": 3}
    assert aggregator.compute_pair_means("guesser")["a", "b"] == 51
    assert aggregator.compute_pair_means("adversary")["a", "b"] == 7.5


def test_compute_standings_omits_ranks_for_unidentifiable_pairings(tmp_path):
    aggregator, scheduled_games = create_tournament_aggregator(tmp_path, "{game: mapset}", "ab")
    rows = play_series(aggregator, scheduled_games)
    assert get_column(rows, "mean", "guesser") == {"a": 51, "b": 15}
    assert {
        (row.rank, row.rank_best) for row in rows + compute_overall_standings([aggregator])
    } == {(None, None)}


def test_compute_standings_omits_rank_of_fixed_player(tmp_path):
    (tmp_path / "c").mkdir()
    aggregator, scheduled_games = create_tournament_aggregator(
        tmp_path, "{game: mapset, fixed: {adversary: c}}", "ab"
    )
    rows = play_series(aggregator, scheduled_games)
    assert get_column(rows, "rank") == {"a": 1, "b": 2, "c": None}
    assert get_column(rows, "mean") == {"a": 31, "b": 35, "c": 16.5}
    assert get_column(compute_overall_standings([aggregator]), "rank") == {"a": 1, "b": 2}


def test_compute_overall_standings_weights_configurations_equally(tmp_path):
    scores = [{"a": 9e6, "b": 1e6}, {"a": -2, "b": -1}, {"a": 0, "b": 0.1}, {"a": 0, "b": 0}]
    text = "{game: PUZZLE, params: {noise: [1, 2, 3, 4, 5]}}"
    pairs = [
        create_aggregator(configuration)
        for configuration in schedule_tournament(tmp_path, text, "ab")
    ]
    for (aggregator, scheduled_games), score in zip(
        pairs, scores, strict=False
    ):  # the last is not played yet
        for scheduled_game in scheduled_games:
            aggregator.add_result(
                scheduled_game,
                create_result(aggregator, scheduled_game, [score[scheduled_game.groups[0]]]),
            )
    rows = compute_overall_standings([aggregator for aggregator, _ in pairs])
    assert [
        (row.configuration, row.group, row.games, row.mean, row.ci_low, row.rank) for row in rows
    ] == [
        ("overall", "b", 80, 0.25, 0.25, 1),
        ("overall", "a", 80, -0.25, -0.25, 2),
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("score", [0, 0.1, -3])
@pytest.mark.parametrize("repeats", [1, 7])
@pytest.mark.parametrize("game", ["mapset", "skittles"])
def test_compute_standings_ties_equal_scores_without_nan(tmp_path, game, repeats, score):
    aggregator, scheduled_games = create_tournament_aggregator(
        tmp_path, f"{{game: {game}, repeats: {repeats}}}", "abc"
    )
    for scheduled_game in scheduled_games:
        aggregator.add_result(
            scheduled_game, create_result(aggregator, scheduled_game, [score, score])
        )
    for rows, mean in (
        (aggregator.compute_standings(), score),
        (compute_overall_standings([aggregator]), 0),
    ):
        expected = (mean, mean, mean, 1, 1, 3) if repeats > 1 else (mean, None, None, 1, None, None)
        assert {msgspec.structs.astuple(row)[6:12] for row in rows} == {expected}
