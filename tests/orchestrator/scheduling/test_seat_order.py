"""The order of the groups within a line-up that is not sampled."""

from collections import Counter
from itertools import permutations

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from orchestrator.model.game_ids import GameSequence
from orchestrator.model.schedule import Configuration, Schedule
from orchestrator.ranking.overall import compute_overall_standings
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.scheduling.configurations import build_configurations
from orchestrator.scheduling.schedule_diff import describe_schedule_changes
from tests.harness.tournaments import (
    create_result,
    create_tournament_aggregator,
    load_game,
    parse_course,
    schedule_tournament,
)


@pytest.fixture
def create_configuration(tmp_path):
    """Return a factory for configurations of a game that does not declare `symmetric_seats`."""

    def create(groups, size, rotate=True, repeats=10, seat_count=None, **declaration):
        text = (
            f"{{game: skittles, params: {{players: {seat_count or size}}}, "
            f"groups_per_game: {size}, rotate: {rotate}, repeats: {repeats}}}"
        )
        entrants = schedule_tournament(tmp_path, text, groups)[0].entrants
        course = parse_course(tmp_path, f"tournaments: {{t: {text}}}")
        game = replace(load_game("skittles"), symmetric_seats=False, **declaration)
        tournament = replace(course.tournaments[0], game=game)
        return build_configurations(course, tournament, entrants, {}, (), "none", "")[0]

    return create


def has_separated_copies(configuration, seed):
    """Simulate a run in which position 0 gains 5, and the successor of group "a" loses 20.

    All groups but "a" are identical. Return whether any two of them get disjoint rank ranges.
    """
    rng = np.random.default_rng(seed)
    aggregator = ResultAggregator(load_game("skittles"), configuration)
    for game in GameSequence(str(seed), configuration):
        scores = [
            rng.normal() + 5 * (position == 0) - 20 * (game.groups[position - 1] == "a")
            for position in range(len(game.groups))
        ]
        aggregator.add_result(game, create_result(aggregator, game, scores))
    ranges = [row for row in aggregator.compute_standings() if row.group != "a"]
    return max(row.rank_best for row in ranges) > min(row.rank_worst for row in ranges)


@pytest.mark.parametrize(("size", "rotate"), [(4, True), (3, True), (4, False), (2, False)])
def test_compute_standings_rarely_separates_copies_when_order_matters(
    create_configuration, size, rotate
):
    configuration = create_configuration("abcd", size, rotate, repeats=20)
    assert has_separated_copies(replace(configuration, shuffled=False), seed=0)
    assert np.mean([has_separated_copies(configuration, seed) for seed in range(60)]) <= 0.05


def test_game_sequence_draws_all_orders_uniformly(create_configuration):
    configuration = create_configuration("abc", 3, rotate=False, repeats=1200)
    counts = Counter(game.groups for game in GameSequence("s", configuration))
    assert counts == pytest.approx(dict.fromkeys(permutations("abc"), 200), abs=40)


def test_game_sequence_keeps_orders_when_groups_and_repeats_grow(create_configuration):
    old, new = create_configuration("abcd", 3), create_configuration("abcde", 3, repeats=11)
    assert {game.id for game in GameSequence("s", old)} < {
        game.id for game in GameSequence("s", new)
    }


def test_game_sequence_derives_order_from_seed(create_configuration):
    configuration = create_configuration("abcde", 5, rotate=False, repeats=1)
    orders = ["".join(game.groups) for seed in "st" for game in GameSequence(seed, configuration)]
    assert orders == ["cadeb", "adebc"]  # a different order would change stored game ids


@pytest.mark.parametrize(
    ("size", "options", "expected"),
    [
        (1, {"rotate": False, "seat_count": 2}, False),
        (2, {}, False),
        (3, {"shuffle_seats": True, "seat_count": 6}, False),
        (3, {"shuffle_seats": True, "seat_count": 4}, True),
    ],
)
def test_build_configurations_shuffles_only_if_order_can_matter(
    create_configuration, size, options, expected
):
    assert create_configuration("abcd", size, **options).shuffled == expected


@pytest.mark.parametrize("rotate", [True, False])
@pytest.mark.parametrize("game", ["gossip", "skittles", "mapset"])
def test_build_configurations_keeps_order_of_built_in_games(tmp_path, game, rotate):
    for configuration in schedule_tournament(
        tmp_path, f"{{game: {game}, rotate: {rotate}}}", "abcd"
    ):
        games = GameSequence("s", configuration).list_games_for_deal(0)
        assert [(game.rotation, game.groups) for game in games] == configuration.list_seatings()


def test_describe_schedule_changes_reports_upgrade_from_name_order(create_configuration):
    new = create_configuration("abc", 3)
    stored = msgspec.to_builtins(new)
    del stored["shuffled"]
    old = msgspec.convert(stored, Configuration)
    assert {game.groups for game in GameSequence("s", old) if not game.rotation} == {tuple("abc")}
    assert describe_schedule_changes(Schedule("s", [old]), Schedule("s", [new]), "t") == [
        "the seat order is now drawn for each deal"
    ]


@pytest.mark.parametrize(
    ("seat_count", "rotate", "has_ranges"), [(5, False, False), (6, False, True), (5, True, True)]
)
def test_compute_standings_omits_ranges_if_names_decide_seat_counts(
    tmp_path, seat_count, rotate, has_ranges
):
    text = f"{{game: skittles, params: {{players: {seat_count}}}, rotate: {rotate}}}"
    aggregator, games = create_tournament_aggregator(tmp_path, text, "abcd")
    for game in games:
        aggregator.add_result(game, create_result(aggregator, game, [1, 2, 3]))
    for rows in aggregator.compute_standings(), compute_overall_standings([aggregator]):
        assert {row.rank_best is not None for row in rows} == {has_ranges}
        assert {"without rotation" not in row.note for row in rows} == {has_ranges}
