"""Asks about one argument at a time, and hides uniformly random mappings."""

import random

from engines.mapset.player import Adversary, Guesser


class OneByOne(Guesser):
    def solve(self, previous):
        values = []
        for argument in range(1, self.params.n + 1):
            answer = yield [argument]
            values.append(answer[0])
        return values


class Uniform(Adversary):
    def mapping(self, previous):
        n = self.params.n
        return random.choices(range(1, n + 1), k=n)
