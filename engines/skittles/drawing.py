"""The frames of a Skittles replay: the packets and tastes, and then one for each round."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from engines.api import Deal, NoMove, Step

from .messages import Eat, End, Params
from .rules import GameState, deal_hands, deal_tastes


def frames(
    params: Params, deal: Deal, steps: Iterable[tuple[Step, Mapping[int, Any]]]
) -> Iterator[Any]:
    state = GameState(deal_hands(params, deal), deal_tastes(params, deal))
    frame: dict[str, Any] = {"tastes": state.tastes, "ate": {}, "faults": {}}
    for step, moves in steps:
        first_request = next(iter(step.requests.values()))
        if isinstance(first_request, Eat | End):  # these report the trades of the previous round
            for seat, request in step.requests.items():
                if isinstance(request, Eat):
                    state.hands[seat] = request.hand
            offers = first_request.offers if isinstance(first_request, Eat) else []
            enjoyment = [round(value, 4) for value in state.enjoyment]
            yield {**frame, "hands": list(state.hands), "enjoyment": enjoyment, "offers": offers}
            frame = {
                "ate": {seat: _replay_mouthful(state, seat, moves[seat]) for seat in moves},
                "faults": {},
            }
        for seat, move in moves.items():
            if isinstance(move, NoMove):
                frame["faults"][seat] = "out of the game" if move.out else "illegal reply"


def _replay_mouthful(state: GameState, seat: int, move: Any) -> tuple[int, int, float]:
    """Apply `move` or the default, and return the color, count and enjoyment that result."""
    before = state.hands[seat]
    gained = state.eat_mouthful(seat, move)
    eaten = [old - new for old, new in zip(before, state.hands[seat], strict=True)]
    return eaten.index(max(eaten)), max(eaten), round(gained, 4)
