import random

from engines.mapset.player import Adversary, Guesser, Previous, Solving


class MyGuesser(Guesser):
    def solve(self, previous: Previous | None) -> Solving:
        values = []
        for argument in range(1, self.params.n + 1):
            answer = yield [argument]  # a query: its answer is the sorted set of their values
            values.append(answer[0])
        return values  # the guess


class MyAdversary(Adversary):
    def mapping(self, previous: Previous | None) -> list[int]:
        return [random.randint(1, self.params.n) for _ in range(self.params.n)]
