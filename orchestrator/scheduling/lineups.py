"""Enumerate line-ups: all subsets of one size, a balanced sample, or one group per role."""

import math
import random
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import combinations, product

import numpy as np

Lineup = tuple[str, ...]
_Subset = frozenset[int]

_SWAPS_PER_LINEUP = 50
_MAX_SWAPS = 20_000


def count_lineups(group_count: int, size: int, max_lineups: int) -> int:
    """Count the result of `select_lineups`. It exceeds `max_lineups` only to cover every group."""
    return min(math.comb(group_count, size), max(max_lineups, math.ceil(group_count / size)))


def select_lineups(names: Collection[str], size: int, max_lineups: int) -> list[Lineup]:
    """Select line-ups of `size` groups. A sample is a template that `GameSequence` permutes.

    The result does not depend on the order of `names`.
    """
    return _sample_lineups(tuple(sorted(names)), size, count_lineups(len(names), size, max_lineups))


def count_min_pairings(candidates: Sequence[Collection[str]]) -> int:
    """Return a lower bound on the length of `list_pairings`; exact if all groups play all roles."""
    sizes = sorted(map(len, candidates))
    return math.prod(max(size - index, 0) for index, size in enumerate(sizes))


def list_pairings(candidates: Sequence[Collection[str]]) -> list[Lineup]:
    """List all assignments of one candidate to each role, with no group in two roles."""
    return [
        members
        for members in product(*map(sorted, candidates))
        if len(set(members)) == len(members)
    ]


@lru_cache(maxsize=64)
def _sample_lineups(names: Lineup, size: int, lineup_count: int) -> list[Lineup]:
    subsets = _sample_subsets(len(names), size, lineup_count, random.Random("/".join(names)))
    return sorted(tuple(names[index] for index in sorted(subset)) for subset in subsets)


def _sample_subsets(
    group_count: int, size: int, lineup_count: int, rng: random.Random
) -> list[_Subset]:
    """Sample balanced subsets. Complements stay balanced, so search the smaller of the two."""
    if not lineup_count:
        return []
    group_indexes, subset_count = range(group_count), math.comb(group_count, size)
    if 2 * lineup_count > subset_count:
        unused = set(_sample_subsets(group_count, size, subset_count - lineup_count, rng))
        return [
            members
            for members in map(frozenset, combinations(group_indexes, size))
            if members not in unused
        ]
    if 2 * size > group_count:
        return [
            frozenset(group_indexes) - members
            for members in _sample_subsets(group_count, group_count - size, lineup_count, rng)
        ]
    drawn: dict[_Subset, None] = {}
    while len(drawn) < lineup_count:
        drawn[frozenset(rng.sample(group_indexes, size))] = None
    subsets = list(drawn)
    _balance_groups(subsets, group_count)
    if lineup_count > 1:
        _balance_pairs(subsets, group_count, rng)
    return subsets


def _balance_groups(subsets: list[_Subset], group_count: int) -> None:
    """Replace the most frequent group by the least frequent until counts differ by at most 1.

    More subsets contain only the former than only the latter, so some replacement always yields a
    subset that is not a duplicate.
    """
    used_subsets = set(subsets)
    appearances = Counter(group for subset in subsets for group in subset)
    index = 0
    while True:
        least_frequent, *_, most_frequent = sorted(range(group_count), key=appearances.__getitem__)
        if appearances[most_frequent] - appearances[least_frequent] <= 1:
            return
        while True:
            index = (index + 1) % len(subsets)
            old = subsets[index]
            if (
                most_frequent in old
                and least_frequent not in old
                and (new := old ^ {most_frequent, least_frequent}) not in used_subsets
            ):
                break
        subsets[index] = new
        used_subsets ^= {old, new}
        appearances.update({most_frequent: -1, least_frequent: 1})


def _balance_pairs(subsets: list[_Subset], group_count: int, rng: random.Random) -> None:
    """Swap groups between line-ups to minimize the sum of squared pair counts."""
    used_subsets = set(subsets)
    membership = np.zeros((len(subsets), group_count), np.int64)
    for index, subset in enumerate(subsets):
        membership[index, list(subset)] = 1
    pair_counts = membership.T @ membership
    np.fill_diagonal(pair_counts, 0)
    for _ in range(min(_MAX_SWAPS, _SWAPS_PER_LINEUP * max(len(subsets), 20))):
        i, j = rng.sample(range(len(subsets)), 2)
        difference = membership[i] - membership[j]
        left, right = (difference > 0).nonzero()[0], (difference < 0).nonzero()[0]
        pair_count_difference = pair_counts @ difference
        # Half of what each swap of one of `left` for one of `right` adds to the sum of squares.
        cost_change = (
            pair_count_difference[right]
            - pair_count_difference[left, None]
            - 2 * pair_counts[left][:, right]
        )
        cost_change += 2 * (len(left) - 1)
        best = int(cost_change.argmin())
        left_group, right_group = int(left[best // len(right)]), int(right[best % len(right)])
        first, second = (
            subsets[i] ^ {left_group, right_group},
            subsets[j] ^ {left_group, right_group},
        )
        if cost_change.flat[best] > 0 or first in used_subsets or second in used_subsets:
            continue
        used_subsets ^= {subsets[i], subsets[j], first, second}
        subsets[i], subsets[j] = first, second
        membership[i, left_group] = membership[j, right_group] = difference[
            left_group
        ] = difference[right_group] = 0
        membership[i, right_group] = membership[j, left_group] = 1
        pair_counts[left_group] -= difference
        pair_counts[right_group] += difference
        pair_counts[:, left_group], pair_counts[:, right_group] = (
            pair_counts[left_group],
            pair_counts[right_group],
        )
