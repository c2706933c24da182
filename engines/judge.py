"""Decodes reply lines into moves, and validates the outcome that the rules return."""

import math
from collections.abc import Mapping
from functools import cache
from numbers import Real
from typing import Any

import msgspec

from engines.api import Curve, Game, Illegal, NoMove, Outcome, Reply

# Raised by msgspec for input that is not JSON of the requested type.
_DECODE_ERRORS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_decode_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


@cache
def _get_decoder(reply_type: type[Reply]) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(reply_type)


def parse_reply(reply_type: type[Reply], line: bytes) -> Reply:
    """Decode `line` as a `reply_type`, or raise `Illegal`."""
    try:
        reply: Reply = _get_decoder(reply_type).decode(line)
    except _DECODE_ERRORS as error:
        raise Illegal(str(error)) from None
    return reply


def create_no_move(reply_type: type[Reply], line: bytes) -> NoMove:
    """Create the `NoMove` for an illegal `line`, with the `reply_type` fields that it contains."""
    try:
        fields = _decode_fields(line)
    except _DECODE_ERRORS:
        fields = {}
    return NoMove(
        fields=tuple(name for name in reply_type.__struct_encode_fields__ if name in fields)
    )


def check_outcome(game: Game[Any], params: Any, outcome: object) -> None:
    """Raise `ValueError` unless `outcome` has the scores, metrics and curves of `game`."""
    if not isinstance(outcome, Outcome):
        raise ValueError(f"the rules returned {outcome!r:.100} instead of an Outcome")
    seat_count = len(game.seats(params))
    per_seat = [("scores", outcome.scores), *outcome.seat_metrics.items()]
    for name, values in [*per_seat, ("ends", outcome.ends or range(seat_count))]:
        if len(values) != seat_count:
            raise ValueError(
                f"the outcome's {name} has {len(values)} entries for {seat_count} seats"
            )
    for name, values in [*per_seat, ("metrics", list(outcome.metrics.values()))]:
        if not all(isinstance(value, Real) and math.isfinite(value) for value in values):
            raise ValueError(f"the outcome's {name} must be finite numbers: {values!r:.200}")
    declared = sorted(metric.name for metric in game.metrics)
    if (actual := sorted([*outcome.metrics, *outcome.seat_metrics])) != declared:
        raise ValueError(f"the outcome has the metrics {actual}, but the game declares {declared}")
    _check_curves(game, seat_count, outcome)


def _check_curves(game: Game[Any], seat_count: int, outcome: Outcome) -> None:
    declared = sorted(chart.name for chart in game.charts if isinstance(chart, Curve))
    if sorted(outcome.curves) != declared:
        raise ValueError(
            f"the outcome has the curves {sorted(outcome.curves)}, but `charts` has {declared}"
        )
    for name, by_seat in outcome.curves.items():
        if not isinstance(by_seat, Mapping) or not by_seat.keys() <= set(range(seat_count)):
            raise ValueError(f"the curve {name} must map seats to lists of numbers")
        distinct = {id(values): values for values in by_seat.values()}  # seats may share one list
        if not all(math.isfinite(value) for values in distinct.values() for value in values):
            raise ValueError(f"the curve {name} must hold finite numbers")
