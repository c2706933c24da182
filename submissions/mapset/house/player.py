"""The house players: a baseline that is stronger than the class.

`constraints` holds what the answers prove, and the guesser guesses only when they prove everything.
`belief` predicts the adversary's family of mappings, which only guides the queries that `planner`
picks: a wrong belief costs queries, never the round.

`adversary` looks for the family of mappings that costs its opponent most.
"""

import random
from collections.abc import Generator

from adversary import HouseAdversary
from belief import PERMUTATION, FamilyBelief
from constraints import Constraints
from planner import Planner

from engines.mapset.player import Guesser, Previous, Solving

__all__ = ["HouseAdversary", "HouseGuesser"]

Asking = Generator[list[int], list[int], None]


class HouseGuesser(Guesser):
    def __init__(self) -> None:
        self.belief = FamilyBelief(self.params.n)

    def solve(self, previous: Previous | None) -> Solving:
        if previous:
            self.belief.add_mapping(previous.mapping)
        self.constraints = constraints = Constraints(self.params.n)
        self.planner = Planner(constraints)
        if constraints.unsettled:
            yield from self._ask_opening(previous)
        while constraints.unsettled:
            family = self._predict_family()
            pool = self.params.n if family == PERMUTATION else family
            yield from self._ask_query(self.planner.choose_query(pool))
        return constraints.get_mapping()

    def _ask_opening(self, previous: Previous | None) -> Asking:
        """Ask the queries for a predicted family, while the answers are consistent with it."""
        constraints = self.constraints
        if previous is None:
            if self.params.n > 8:  # below that, the family shows before this query pays
                yield from self._ask_query(list(constraints.arguments))
        elif 0 < len(self.belief.repeated) <= previous.cost:
            for known, arguments in enumerate(self.belief.repeated, 1):
                yield from self._ask_query(arguments)
                if len(constraints.seen) != known:
                    return
        if constraints.unsettled and self._predict_family() == PERMUTATION:
            # Number the arguments, and ask one query per binary digit: the answers in which a value
            # appears spell its argument's number. Number 0 is never asked, so it serves only if
            # every value has been seen already.
            order = random.sample(constraints.arguments, self.params.n)
            numbers = dict(enumerate(order, 0 if len(constraints.seen) == self.params.n else 1))
            for digit in range(max(numbers).bit_length()):
                yield from self._ask_query([numbers[i] for i in numbers if i >> digit & 1])
                if len(constraints.seen) < len(constraints.asked) or not constraints.unsettled:
                    return

    def _predict_family(self) -> int:
        return self.belief.predict_family(len(self.constraints.asked), len(self.constraints.seen))

    def _ask_query(self, query: list[int]) -> Asking:
        self.planner.add_answer(query, (yield query))
