"""What a round's answers prove. Nothing here rests on a belief, so the guess is never wrong.

A set of values is an integer with bit v set for the value v.
"""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(slots=True, eq=False)
class AnswerConstraint:
    """Each value in `required` belongs to at least one of `arguments`."""

    arguments: list[int]
    required: int
    scarce: int = 0  # the owed values that at most three of the arguments can have


class Constraints:
    def __init__(self, n: int) -> None:
        self.arguments = range(1, n + 1)
        self.options = dict.fromkeys(self.arguments, (2 << n) - 2)
        self.unsettled = set(self.arguments) if n > 1 else set()
        self.by_argument: dict[int, list[AnswerConstraint]] = {
            argument: [] for argument in self.arguments
        }
        self.asked: set[int] = set()
        self.seen: set[int] = set()
        self._pending: dict[AnswerConstraint, None] = {}

    def get_mapping(self) -> list[int]:
        """Return the mapping. `unsettled` must be empty."""
        return [options.bit_length() - 1 for options in self.options.values()]

    def add_answer(self, query: Collection[int], answer: Collection[int]) -> bool:
        """Propagate `answer`, and return whether it eliminated any option."""
        self.asked.update(query)
        self.seen.update(answer)
        constraint = AnswerConstraint(list(query), sum([1 << value for value in answer]))
        changed = False
        for argument in query:
            self.by_argument[argument].append(constraint)
            changed |= self._restrict_options(argument, constraint.required)
        self._pending[constraint] = None
        while self._pending:
            oldest = next(iter(self._pending))
            del self._pending[oldest]
            changed |= self._propagate_constraint(oldest)
        return changed

    def _restrict_options(self, argument: int, allowed: int) -> bool:
        options = self.options[argument] & allowed
        if options == self.options[argument]:
            return False
        self.options[argument] = options
        if options.bit_count() == 1:
            self.unsettled.remove(argument)
        for constraint in self.by_argument[argument]:
            if constraint.required:
                self._pending[constraint] = None
        return True

    def _propagate_constraint(self, constraint: AnswerConstraint) -> bool:
        options, required = self.options, constraint.required
        for argument in constraint.arguments:
            if argument not in self.unsettled:
                required &= ~options[argument]
        constraint.required = required
        constraint.arguments = holders = [a for a in constraint.arguments if options[a] & required]

        once = twice = thrice = often = 0  # values with at least 1, 2, 3 and 4 holders
        for argument in holders:
            values = options[argument]
            often |= thrice & values
            thrice |= twice & values
            twice |= once & values
            once |= values
        constraint.scarce = required & ~often
        lone = required & ~twice  # values that only one argument can have
        tight = len(holders) == required.bit_count()  # no holder can be spared for another value
        changed = False
        if lone or tight:
            for argument in holders:
                if allowed := options[argument] & lone or (required if tight else 0):
                    changed |= self._restrict_options(argument, allowed)
        return changed
