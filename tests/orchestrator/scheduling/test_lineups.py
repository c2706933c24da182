import math
from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.model.game_ids import GameSequence
from orchestrator.scheduling.lineups import (
    count_lineups,
    count_min_pairings,
    list_pairings,
    select_lineups,
)
from tests.harness.tournaments import schedule_tournament


def create_names(count):
    return [f"g{index:02}" for index in range(count)]


def compute_range(counts, keys):
    return max(counts[key] for key in keys) - min(counts[key] for key in keys)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 10), st.integers(1, 10), st.integers(1, 40))
def test_select_lineups_returns_distinct_balanced_lineups(first_count, second_count, max_lineups):
    size, groups = min(first_count, second_count), create_names(max(first_count, second_count))
    lineups = select_lineups(groups, size, max_lineups)
    appearances = Counter(group for lineup in lineups for group in lineup)
    assert len(set(lineups)) == len(lineups) == count_lineups(len(groups), size, max_lineups)
    assert {len(set(lineup)) for lineup in lineups} == {size}
    assert set(appearances) == set(groups)
    assert compute_range(appearances, groups) <= 1


@pytest.mark.parametrize(
    ("groups", "size", "max_lineups", "max_range"),
    [(7, 3, 7, 0), (10, 5, 100, 1), (40, 20, 100, 4)],
)
def test_select_lineups_balances_pair_counts(groups, size, max_lineups, max_range):
    lineups = select_lineups(create_names(groups), size, max_lineups)
    pair_counts = Counter(pair for lineup in lineups for pair in combinations(lineup, 2))
    assert len(lineups) == max_lineups < math.comb(groups, size)
    assert compute_range(pair_counts, list(combinations(create_names(groups), 2))) <= max_range


def test_select_lineups_depends_only_on_names():
    """A different sample would change the ids of stored games."""
    assert ["".join(lineup) for lineup in select_lineups("fedcba", 3, 4)] == [
        "abe",
        "adf",
        "bcd",
        "cef",
    ]


def test_list_pairings_gives_no_group_two_roles():
    assert list_pairings(["ba", "bc"]) == [("a", "b"), ("a", "c"), ("b", "c")]
    assert count_min_pairings(["abcd"] * 3) == len(list_pairings(["abcd"] * 3)) == 24


def list_lineups(configuration, seed, repeat):
    return [
        game.groups
        for game in GameSequence(seed, configuration).list_games_for_deal(repeat)
        if not game.rotation
    ]


def test_game_sequence_draws_balanced_sample_per_deal(tmp_path):
    (configuration,) = schedule_tournament(
        tmp_path, "{game: skittles, max_lineups: 12}", create_names(20)
    )
    keys = [("s", 0), ("s", 1), ("other", 0)]
    samples = [list_lineups(configuration, *key) for key in keys]
    assert len({frozenset(map(frozenset, sample)) for sample in samples}) == 3
    for sample in samples:
        assert Counter(sum(sample, ())) == dict.fromkeys(create_names(20), 3)
    assert [
        scheduled_game.groups
        for scheduled_game in GameSequence("s", configuration).list_games_for_deal(1)
    ] == [lineup[shift:] + lineup[:shift] for lineup in samples[1] for shift in range(5)]


def test_game_sequence_keeps_sample_when_repeats_change(tmp_path):
    for repeats in 2, 50:
        text = f"{{game: skittles, groups_per_game: 3, max_lineups: 2, repeats: {repeats}}}"
        (configuration,) = schedule_tournament(tmp_path, text, "abcdef")
        assert list(map("".join, list_lineups(configuration, "s", 1))) == ["bdf", "eac"]


def test_game_sequence_plays_all_subsets_in_sorted_order(tmp_path):
    (configuration,) = schedule_tournament(tmp_path, "{game: skittles}", create_names(8))
    assert list_lineups(configuration, "s", 3) == list(combinations(create_names(8), 5))
