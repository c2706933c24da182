"""An in-process worker for timing single games in Docker, with isolation and recording enabled."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from orchestrator.gameplay.referee import BuiltPlayer
from orchestrator.model.results import GameOutput
from orchestrator.services.local_session import LocalOptions, LocalSession, open_local_session


class WarmWorker:
    """A referee that is pinned to a core, and whose containers a first game has started."""

    def __init__(self, session: LocalSession, lineup: list[BuiltPlayer]) -> None:
        self.session, self.lineup = session, lineup
        self.referee = session.create_referee()
        self._deal_count = 0
        self.play_next_deal()

    def play_deal(self, repeat: int) -> GameOutput:
        return self.referee.play_game(self.session.create_deal(repeat), self.lineup)

    def play_next_deal(self) -> GameOutput:
        """Play a new deal, and assert that no seat has a fault."""
        self._deal_count += 1
        output = self.play_deal(self._deal_count)
        assert all(seat.status == "ok" and not seat.illegal for seat in output.seats), output.seats
        return output


@contextlib.contextmanager
def open_warm_worker(
    game: str, player: str | Path, *params: str, limits: Sequence[str] = ()
) -> Iterator[WarmWorker]:
    """Yield a worker with `player`, an example's name or a path, in every seat."""
    options = LocalOptions(params, limits, sandbox="docker", seed="1")
    with open_local_session(game, options) as session:
        yield WarmWorker(session, session.build_players([str(player)]))
