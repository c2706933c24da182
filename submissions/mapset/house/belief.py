"""Families of mappings, and a belief about which of them an adversary likes.

A family is a pool size k: pick k values, then give each argument one of them at random. The
permutations are one more family.
"""

from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from math import exp, inf, lgamma, log

PERMUTATION = 0
WEIGHT_DECAY = 0.9  # the weight that older rounds keep after each new one
MIN_WEIGHT = 0.002  # the weight that no family falls below


def list_pool_sizes(n: int, growth: float) -> list[int]:
    """Every pool size up to 8, then sizes that rise by the factor `growth`."""
    sizes = [1]
    while sizes[-1] < n:
        sizes.append(min(n, sizes[-1] + 1 if sizes[-1] < 8 else round(sizes[-1] * growth)))
    return sizes


@lru_cache(maxsize=1 << 16)
def _compute_log_likelihood(family: int, arguments: int, distinct: int) -> float:
    """Return the log probability that `arguments` arguments form `distinct` given classes."""
    if family == PERMUTATION:
        return 0.0 if distinct == arguments else -inf
    if distinct > family:
        return -inf
    return lgamma(family + 1) - lgamma(family - distinct + 1) - arguments * log(family)


class FamilyBelief:
    def __init__(self, n: int) -> None:
        self.n = n
        self.repeated: list[list[int]] = []  # arguments by value, if the last three rounds agree
        self._partitions: deque[list[list[int]]] = deque(maxlen=2)
        self._weights = dict.fromkeys([*list_pool_sizes(n, growth=1.3), PERMUTATION], MIN_WEIGHT)
        self._weights[min(2, n)] = 0.1  # the prior favors the costliest family

    def predict_family(self, arguments: int, distinct: int) -> int:
        """Return this round's most probable family, given the earlier rounds and answers."""
        posteriors = self._compute_log_posteriors(arguments, distinct)
        return max(posteriors, key=posteriors.__getitem__)

    def add_mapping(self, mapping: Sequence[int]) -> None:
        by_value: dict[int, list[int]] = {}
        for argument, value in enumerate(mapping, 1):
            by_value.setdefault(value, []).append(argument)
        classes = list(by_value.values())
        self.repeated = classes if self._partitions.count(classes) == 2 else []
        self._partitions.append(classes)

        posteriors = self._compute_log_posteriors(self.n, len(classes))
        best = max(posteriors.values())
        total = sum(exp(posterior - best) for posterior in posteriors.values())
        for family, posterior in posteriors.items():
            weight = WEIGHT_DECAY * self._weights[family] + exp(posterior - best) / total
            self._weights[family] = max(weight, MIN_WEIGHT)

    def _compute_log_posteriors(self, arguments: int, distinct: int) -> dict[int, float]:
        return {
            family: log(weight) + _compute_log_likelihood(family, arguments, distinct)
            for family, weight in self._weights.items()
        }
