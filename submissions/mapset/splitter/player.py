"""Asks queries that split each argument's options about in half; hides mappings with few values."""

import random

from engines.mapset.player import Adversary, Guesser


class Halving(Guesser):
    def solve(self, previous):
        numbers = range(1, self.params.n + 1)
        options = {argument: set(numbers) for argument in numbers}
        constraints = []
        while unsettled := [argument for argument in numbers if len(options[argument]) > 1]:
            random.shuffle(unsettled)
            query = []
            load = dict.fromkeys(numbers, 0.0)  # how often to expect each value in the query
            for argument in unsettled:
                values = options[argument]
                if sum(map(load.get, values)) < 0.45 * len(values):
                    query.append(argument)
                    for value in values:
                        load[value] += 1 / len(values)
            answer = yield query
            for argument in query:
                options[argument].intersection_update(answer)

            # Each value of an answer belongs to some argument of its query.
            constraints += [(value, query) for value in answer]
            constraints = [
                (value, [a for a in asked if value in options[a]]) for value, asked in constraints
            ]
            for value, holders in constraints:
                if len(holders) == 1:
                    options[holders[0]] = {value}
            constraints = [(value, holders) for value, holders in constraints if len(holders) > 1]
        return [min(options[argument]) for argument in numbers]


class FewValues(Adversary):
    def mapping(self, previous):
        n = self.params.n
        values = random.sample(range(1, n + 1), min(n, random.randint(2, 4)))
        return random.choices(values, k=n)
