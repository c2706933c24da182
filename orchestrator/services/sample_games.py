"""Plays the sample players of `tourney test-game` in the sandbox."""

from collections.abc import Iterator, Sequence

from orchestrator.authoring.errors import ConformanceError
from orchestrator.errors import EngineError
from orchestrator.services.local_session import LocalOptions, open_local_session
from sandbox.seat_status import SeatStatus

_GAME_COUNT = 3
_MAX_LOG_LENGTH = 4000


def play_sample_games(
    game_reference: str, param_pairs: Sequence[str], player_references: Sequence[str]
) -> Iterator[bytes]:
    """Yield each game's record. Raise `ConformanceError` if the rules or a player fail."""
    options = LocalOptions(params=param_pairs, seed="test-game")
    with open_local_session(game_reference, options, brief=True) as session:
        lineup = session.build_players(player_references)
        referee = session.create_referee()
        referee.check_lineup(lineup)
        for repeat in range(_GAME_COUNT):
            try:
                output = referee.play_game(session.create_deal(repeat), lineup)
            except EngineError as error:
                raise ConformanceError(
                    f"with the sample players, the rules raised an exception:\n{error}"
                ) from None
            for seat in output.seats:
                if seat.status != SeatStatus.OK or seat.illegal:
                    raise ConformanceError(
                        f"the sample player {seat.group} must play without a fault or an illegal "
                        f"reply. Its log:\n{seat.log[-_MAX_LOG_LENGTH:].rstrip()}"
                    )
            yield output.record
