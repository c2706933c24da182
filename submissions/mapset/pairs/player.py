"""Finds three values with two overlapping pairs, and hides mappings onto half of the values."""

import random

from engines.mapset.player import Adversary, Guesser


class OverlappingPairs(Guesser):
    def solve(self, previous):
        n = self.params.n
        values = []
        for middle in range(2, n, 3):
            left = set((yield [middle - 1, middle]))
            right = set((yield [middle, middle + 1]))
            shared = left & right
            if len(shared) > 1:
                shared = set((yield [middle]))
            values += [min(left - shared or shared), min(shared), min(right - shared or shared)]
        for argument in range(len(values) + 1, n + 1):
            values += yield [argument]
        return values


class HalfTheValues(Adversary):
    def mapping(self, previous):
        n = self.params.n
        values = random.sample(range(1, n + 1), (n + 1) // 2)
        return random.choices(values, k=n)
