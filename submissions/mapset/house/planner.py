"""Picks queries whose answers are hard to predict.

An answer is one bit per value: present or absent. So a query grows until each value is about as
likely to be in the answer as not. It starts with arguments that are partly known, since settling
one often settles others for free, and is topped up with fresh ones.
"""

import random
from collections.abc import Collection
from functools import lru_cache
from itertools import islice

from constraints import AnswerConstraint, Constraints

# An argument joins a query if its value is at least this likely to be new to the answer.
MIN_NOVELTY, NOVELTY_SLACK = 0.62, 0.5  # with a pool of k values: MIN_NOVELTY - NOVELTY_SLACK / k
STRICT_NOVELTY = 0.8  # for a partly known argument, while there are fresh ones to replace it
CANDIDATES_PER_VALUE = 8  # partly known arguments to consider, per value in the pool


@lru_cache(maxsize=1024)
def _list_values(values: int) -> list[int]:
    return [value for value, bit in enumerate(reversed(bin(values))) if bit == "1"]


class Planner:
    def __init__(self, constraints: Constraints) -> None:
        self._constraints = constraints
        self._fresh = dict.fromkeys(
            random.sample(constraints.arguments, len(constraints.arguments))
        )
        self._started: set[int] = set()
        self._stuck = False

    def add_answer(self, query: Collection[int], answer: Collection[int]) -> None:
        changed, fresh_before = self._constraints.add_answer(query, answer), len(self._fresh)
        vague = len(query) > 3 * len(answer)  # it says next to nothing of any one argument
        for argument in query:
            if not vague or argument not in self._constraints.unsettled:
                self._fresh.pop(argument, None)
                self._started.add(argument)
        self._started &= self._constraints.unsettled
        self._stuck = not changed and len(self._fresh) == fresh_before

    def choose_query(self, pool: int) -> list[int]:
        """Return the next query, for a mapping with `pool` distinct values."""
        if self._stuck:
            return [
                min(self._constraints.unsettled)
            ]  # sure to teach something, so every round ends
        if pool == 1:
            return list(self._constraints.unsettled)
        if self._fresh:
            # Where a few values are far commoner than the rest, vague answers show a smaller pool.
            options = self._constraints.options[next(iter(self._fresh))]
            pool = min(pool, max(2, options.bit_count()))
        threshold = MIN_NOVELTY - NOVELTY_SLACK / pool
        # With two values, all partly known arguments hang on one chain: one answers for the rest.
        is_strict = self._fresh or pool == 2
        query, expected_values = self._select_partly_known(
            CANDIDATES_PER_VALUE * pool, STRICT_NOVELTY if is_strict else threshold
        )
        novelty, count = 1 - expected_values / pool, 0
        while novelty >= threshold:
            novelty *= 1 - 1 / pool
            count += 1
        return [*query, *islice(self._fresh, count)]

    def _select_partly_known(self, window: int, threshold: float) -> tuple[list[int], float]:
        """Return arguments whose options overlap little, and their expected count of values."""
        options, by_argument = self._constraints.options, self._constraints.by_argument
        absent = [1.0] * (len(options) + 1)  # each value's chance of not being in the answer
        covered: dict[AnswerConstraint, int] = {}
        query, expected_values = [], 0.0
        candidates = random.sample(list(self._started), min(len(self._started), window))
        # Those with two options left go last: they teach least, and often settle for free.
        for argument in sorted(candidates, key=lambda a: options[a].bit_count() == 2):
            values = _list_values(options[argument])
            novelty = sum(map(absent.__getitem__, values)) / len(values)
            if novelty < threshold:
                continue
            # Two of the few holders of an owed value would put it in the answer almost surely.
            if any(
                covered.get(constraint, 0) & options[argument]
                for constraint in by_argument[argument]
            ):
                continue
            for constraint in by_argument[argument]:
                covered[constraint] = (
                    covered.get(constraint, 0) | constraint.scarce & options[argument]
                )
            query.append(argument)
            expected_values += novelty
            elsewhere = 1 - 1 / len(values)
            for value in values:
                absent[value] *= elsewhere
        return query, expected_values
