"""The frames of a Wedding Gossip replay: the seating, and then one for each turn."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from engines.api import Deal, NoMove, Step

from .messages import CHAIRS_PER_TABLE, Action, Params


def frames(
    params: Params, deal: Deal, steps: Iterable[tuple[Step, Mapping[int, Any]]]
) -> Iterator[Any]:
    actions = None
    for index, (step, moves) in enumerate(steps):
        requests: Mapping[int, Any] = step.requests
        if index == 0:
            yield {
                "items": [start.gossip for start in requests.values()],
                "chairs": requests[0].chairs,
            }
            continue
        if actions:  # each message reports the previous turn
            yield {
                "actions": actions,
                "nods": [(talker, guest) for talker in requests for guest in requests[talker].nods],
                "shakes": [
                    (talker, guest) for talker in requests for guest in requests[talker].shakes
                ],
                "moved": [(guest, t * CHAIRS_PER_TABLE + p) for guest, t, p in requests[0].moved],
            }
        actions = [_encode_action(move) for move in moves.values()]


def _encode_action(move: Action | NoMove) -> int | str:
    """Encode a talk as its item, negated for "left", and any other action as a letter."""
    if isinstance(move, NoMove):
        return "o" if move.out else "i"
    if move.talk and move.gossip:
        return move.gossip if move.talk == "right" else -move.gossip
    return move.listen[0] if move.listen else "m"
