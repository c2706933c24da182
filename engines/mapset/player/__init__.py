"""The Python SDK for Map that Set."""

from collections.abc import Generator, Iterable, Sequence

from engines.sdk import Player

from ..messages import Ask, Choose, End, Mapping, Move, Params, Previous

__all__ = ["Adversary", "End", "Guesser", "Previous", "Solving"]

Solving = Generator[Iterable[int], list[int], Sequence[int]]


class Guesser(Player[Params]):
    """The guesser of one series."""

    def solve(self, previous: Previous | None) -> Solving:
        """Play a round: `answer = yield query` asks, and `return values` guesses."""
        raise NotImplementedError(f"{type(self).__name__} needs a method solve(self, previous)")

    def ask(self, request: Ask) -> Move:
        """Advance `solve`. Override this instead to answer each request yourself."""
        try:
            if request.answer is not None:
                return Move(tuple(self._solve_generator.send(request.answer)))
            self._solve_generator: Solving = self.solve(request.previous)
            if not isinstance(self._solve_generator, Generator):  # a `solve` that makes no query
                return Move(guess=self._solve_generator)
            return Move(tuple(next(self._solve_generator)))
        except StopIteration as stop:
            return Move(guess=stop.value)


class Adversary(Player[Params]):
    """The adversary of one series."""

    def mapping(self, previous: Previous | None) -> Sequence[int]:
        """Return the values of the arguments 1 to n for the next round."""
        raise NotImplementedError(f"{type(self).__name__} needs a method mapping(self, previous)")

    def choose(self, request: Choose) -> Mapping:
        return Mapping(tuple(self.mapping(request.previous)))
