from collections import Counter
from itertools import permutations

import pytest

from orchestrator.errors import UserError
from orchestrator.model.game_ids import GameSequence
from tests.harness.tournaments import (
    create_aggregator,
    create_result,
    schedule_tournament,
)

CLASS = [f"g{index:03}" for index in range(150)]


@pytest.mark.parametrize(
    ("game", "expected"),
    [
        ("gossip", [(150, 3000), (2, 20_000)]),
        ("skittles", [(30, 10_000)]),
        ("mapset", [(150, 20_000)]),
    ],
)
def test_convert_to_auto_seats_class_of_150_in_small_deals(tmp_path, game, expected):
    configurations = schedule_tournament(tmp_path, f"{{game: {game}, repeats: auto}}", CLASS)
    assert [(each.games_per_deal, each.max_games) for each in configurations] == expected
    for configuration in configurations:
        assert configuration.game_count <= configuration.max_games
        games = GameSequence("seed", configuration).list_games_for_deal(3)
        assert {group for game in games for group in game.groups} == set(CLASS)


@pytest.mark.parametrize(
    ("group_count", "expected"), [(4, 12), (6, 6), (8, 24), (11, 12), (33, 33), (34, 12)]
)
def test_convert_to_auto_sizes_deals_by_group_count(tmp_path, group_count, expected):
    text = "{game: skittles, params: {players: 3}, repeats: auto, max_games: 600}"
    [configuration] = schedule_tournament(tmp_path, text, CLASS[:group_count])
    assert configuration.games_per_deal == expected


def test_convert_to_auto_keeps_explicit_rotation(tmp_path):
    text = "{game: skittles, params: {players: 3}, repeats: auto, rotate: true}"
    [configuration] = schedule_tournament(tmp_path, text, CLASS[:36])
    assert configuration.games_per_deal == 36


def test_convert_to_auto_shuffles_unrotated_subsets(tmp_path):
    text = "{game: skittles, params: {players: 5}, repeats: auto, rotate: false}"
    [configuration] = schedule_tournament(tmp_path, text, CLASS[:4])
    aggregator, games = create_aggregator(configuration)
    assert aggregator.bias_note is None
    assert {game.groups[0] for game in games} == set(CLASS[:4])


def test_convert_to_auto_adjusts_unrotated_deals_for_position(tmp_path):
    text = "{game: skittles, params: {players: 3}, repeats: auto, max_games: 1200}"
    [configuration] = schedule_tournament(tmp_path, text, CLASS[:36])
    aggregator, games = create_aggregator(configuration)
    for game in games:
        advantages = [(1000 + game.repeat) * (position == game.repeat % 3) for position in range(3)]
        scores = [int(group[1:]) + advantages[i] for i, group in enumerate(game.groups)]
        aggregator.add_result(game, create_result(aggregator, game, scores))
    rows = sorted(aggregator.compute_standings(), key=lambda row: row.group)
    assert [row.mean - 1049.5 / 3 for row in rows] == pytest.approx(range(36), abs=0.5)
    assert [(row.rank_best, row.rank_worst) for row in rows] == [(36 - i,) * 2 for i in range(36)]


def test_convert_to_auto_repeats_no_pairing_before_all_have_met(tmp_path):
    [configuration] = schedule_tournament(tmp_path, "{game: mapset, repeats: auto}", CLASS[:7])
    games = list(GameSequence("seed", configuration))
    for sweep in games[:42], games[42:84]:
        assert Counter(game.groups for game in sweep) == Counter(permutations(CLASS[:7], 2))


@pytest.mark.parametrize("roles_by_group", [{}, {"0": ("guesser",), "1": ("guesser",)}])
def test_convert_to_auto_adjusts_sampled_pairings_for_opponents(tmp_path, roles_by_group):
    text = "{game: mapset, repeats: auto, max_games: 3000}"
    [configuration] = schedule_tournament(tmp_path, text, list("012345"), (), roles_by_group)
    aggregator, games = create_aggregator(configuration)
    for game in games:
        guesser, adversary = map(int, game.groups)
        assert guesser != adversary
        aggregator.add_result(game, create_result(aggregator, game, [guesser + 10 * adversary] * 2))
    mean_adversary = 35 if roles_by_group else 25
    means = {r.group: r.mean for r in aggregator.compute_standings() if r.role == "guesser"}
    assert means == pytest.approx({str(i): i + mean_adversary for i in range(6)}, abs=0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("repeats: atuo", "a whole number from 1 or auto"),
        ("max_games: 100", "max_games requires `repeats: auto`"),
        ("repeats: auto, max_games: 0", "max_games"),
        ("repeats: auto, max_games: 2", "max_games is 2, but one deal .* has 6 games"),
        ("repeats: auto, max_games: 99999999", "the limit is 10,000,000"),
    ],
)
def test_convert_to_auto_rejects_invalid_settings(tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        schedule_tournament(tmp_path, f"{{game: mapset, {settings}}}", list("abc"))
