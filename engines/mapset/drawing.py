"""The frames of a Map that Set replay. A round has its mapping, each query, and its result."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from msgspec import UNSET

from engines.api import Deal, NoMove, Step

from .messages import Choose, End, Move, Params
from .rules import ADVERSARY, GUESSER


def frames(
    params: Params, deal: Deal, steps: Iterable[tuple[Step, Mapping[int, Any]]]
) -> Iterator[Any]:
    is_default = False
    queries: list[tuple[int, ...]] = []  # from the moves, since `previous.queries` is truncated
    for step, moves in steps:
        move = moves.get(GUESSER)
        if isinstance(move, Move) and move.query is not UNSET:
            queries.append(move.query)
        elif isinstance(move, NoMove):
            queries.append(())
        if not isinstance(request := step.requests.get(ADVERSARY), Choose | End):
            continue
        if previous := request.previous:
            yield {"mapping": previous.mapping, "is_default": is_default}
            # A last `NoMove` that ended the round is not a query.
            for query in queries[: previous.query_count]:
                # Delta encoding is shorter, and compresses far better.
                yield [after - before for before, after in pairwise((0, *query))]
            yield {"guess": previous.guess, "cost": previous.cost}
        queries.clear()
        is_default = isinstance(moves.get(ADVERSARY), NoMove)
