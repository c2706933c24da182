"""Checks the consequence that a game declares for a seat that is out or replies illegally."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

from engines.api import Deal, Game, NoMove, Step
from orchestrator.authoring.errors import ConformanceError
from orchestrator.authoring.reply_fuzzer import ReplyFuzzer
from orchestrator.authoring.simulation import SimulatedGame, simulate_game

NO_MOVE_CHOICE = (
    "choose what happens to a seat that is out or replies illegally, and declare it in "
    'Game(...). Add on_no_move="forfeit" if the rules give that seat the worst score, or '
    'on_no_move="default" if they play a default move, with which a crashing player can win'
)


def check_forfeits(
    game: Game[Any], params: Any, fuzzer: ReplyFuzzer, simulations: Sequence[SimulatedGame]
) -> None:
    """Raise `ConformanceError` if a seat with a `NoMove` outscores one without, in its role."""
    seat_roles = game.seats(params)
    simulations = list(simulations)
    for seat in sorted({0, len(seat_roles) - 1}):
        generate_reply = partial(_generate_reply, fuzzer, seat)
        simulations.append(simulate_game(game, params, Deal(b"one seat out"), generate_reply))
    for simulation in simulations:
        scores = simulation.outcome.scores
        forfeited_seats = {
            seat
            for moves in simulation.moves[1:]
            for seat, move in moves.items()
            if isinstance(move, NoMove)
        }
        for seat, other in product(forfeited_seats, set(range(len(scores))) - forfeited_seats):
            sign = -1 if game.get_role(seat_roles[seat]).lower_is_better else 1
            if seat_roles[seat] == seat_roles[other] and sign * scores[seat] > sign * scores[other]:
                raise ConformanceError(
                    f'on_no_move is "forfeit", but seat {seat} was out or replied illegally and '
                    f"scored {scores[seat]:g}, better than seat {other} with {scores[other]:g}. "
                    "Use `Question.require`, and give each of `Forfeit.seats` the worst score"
                )


def _generate_reply(fuzzer: ReplyFuzzer, out_seat: int, step: Step, seat: int) -> bytes | None:
    return None if seat == out_seat else fuzzer.generate_legal_reply(step, seat)
