"""The classes that Python players of library games extend. Seats import the library on demand."""

from typing import Any

from engines.bridges.libraries.messages import Action, LibraryEnd, LibraryStart
from engines.sdk import Player

__all__ = ["Action", "OpenSpielPlayer", "PettingZooPlayer"]


class _LibraryPlayer(Player[Any]):
    start: LibraryStart

    def _prepare(self, start: LibraryStart) -> None:
        self._action_history: list[int] = []

    def _track(self, request: Any) -> None:
        if not isinstance(request, LibraryEnd):
            self._action_history += request.new_actions

    def _get_action_history(self) -> list[int]:
        if not self.start.has_perfect_information:
            raise RuntimeError(
                f"{self.start.game} has hidden state, which a seat cannot rebuild. Use the "
                "observation in the request."
            )
        return self._action_history


class OpenSpielPlayer(_LibraryPlayer):
    """Define `act(self, request)`, which returns an `Action`."""

    _rebuilt_state: Any = None
    _applied_count = 0

    def get_state(self) -> Any:
        """Return a new copy of the current `pyspiel.State`. Requires perfect information."""
        import pyspiel

        history = self._get_action_history()
        if self._rebuilt_state is None:
            game = pyspiel.load_game(self.start.library_id, self.start.library_params)
            self._rebuilt_state = game.new_initial_state()
        state = self._rebuilt_state
        while (index := self._applied_count) < len(history):
            if state.is_simultaneous_node():
                self._applied_count += self.start.seat_count
                state.apply_actions(history[index : self._applied_count])
            else:
                self._applied_count += 1
                state.apply_action(history[index])
        return state.clone()


class PettingZooPlayer(_LibraryPlayer):
    """Define `act(self, request)`, which returns an `Action`."""

    def create_environment(self) -> Any:
        """Return a new AEC environment in the current state. Requires perfect information."""
        import pettingzoo

        history = self._get_action_history()
        env = pettingzoo.make("aec", self.start.library_id, **self.start.library_params)
        env.reset()
        for action in history:
            env.step(action)
        return env
