"""Drives the generator of a game's rules. Performs no I/O and validates no move."""

from collections.abc import Callable

from engines.api import NoMove, Outcome, Play, Reply, Step

Moves = dict[int, Reply | NoMove]  # by seat


class GameDriver:
    """Runs `rules`, the result of `game.play(params, deal)`, one step at a time.

    `step` is the pending step, initially the one with the `start` requests. `outcome` is set once
    `is_finished` is True. Exceptions from the rules propagate unchanged.
    """

    __slots__ = ("_send", "is_finished", "outcome", "step")

    outcome: Outcome

    def __init__(self, rules: Play) -> None:
        self._send = rules.send
        self.is_finished = False
        self.step = next(rules)

    def submit_moves(self, moves: Moves) -> None:
        """Answer `step` with `moves`, and run the rules to their next step or their outcome."""
        try:
            self.step = self._send(moves)
        except StopIteration as stop:
            self.outcome, self.is_finished = stop.value, True

    def play_to_end(self, get_moves: Callable[[Step], Moves]) -> Outcome:
        """Answer every remaining step with `get_moves(step)`, and return the outcome."""
        while not self.is_finished:
            self.submit_moves(get_moves(self.step))
        return self.outcome
