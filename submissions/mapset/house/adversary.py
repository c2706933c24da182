"""The house adversary treats families of mappings as a multi-armed bandit."""

import random
from collections import deque
from collections.abc import Callable
from functools import partial
from math import inf, sqrt

from belief import list_pool_sizes

from engines.mapset.player import Adversary, Previous

Family = Callable[[int], list[int]]  # draws a mapping of the given length


def draw_permutation(n: int) -> list[int]:
    return random.sample(range(1, n + 1), n)


def draw_from_pool(size: int, n: int) -> list[int]:
    return random.choices(random.sample(range(1, n + 1), size), k=n)


def draw_stripes(size: int, n: int) -> list[int]:
    """Neighbors always differ, which defeats a guesser that groups the arguments in order."""
    return (random.sample(range(1, n + 1), size) * n)[:n]


class HouseAdversary(Adversary):
    """Tries each family once, then picks by Thompson sampling on what each has earned lately."""

    def __init__(self) -> None:
        n = self.params.n
        families: list[Family] = [draw_permutation]
        families += [
            partial(draw_from_pool, size) for size in list_pool_sizes(n, growth=4) if size > 1
        ]
        families += [partial(draw_stripes, size) for size in (2, 3) if size < n]
        self.rewards: dict[Family, deque[int]] = {family: deque(maxlen=40) for family in families}

    def mapping(self, previous: Previous | None) -> list[int]:
        if previous:
            self.rewards[self.family].append(min(previous.cost, self.params.n))
        self.family: Family = max(self.rewards, key=self._sample_mean_reward)
        return self.family(self.params.n)

    def _sample_mean_reward(self, family: Family) -> float:
        """Sample a mean reward for `family`. One round's cost varies by about sqrt(n) / 2."""
        family_rewards = self.rewards[family]
        if not family_rewards:
            return inf
        return random.gauss(
            sum(family_rewards) / len(family_rewards), sqrt(self.params.n / len(family_rewards)) / 2
        )
