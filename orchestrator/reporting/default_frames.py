"""Build the replay frames of a game without a drawing.py: each step's requests and replies."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from engines.api import Deal, NoMove, Reply, Request, Start, Step

_MAX_VALUE_LENGTH = 2000


def build_default_frames(
    params: Any, deal: Deal, steps: Iterable[tuple[Step, Mapping[int, Any]]]
) -> Iterator[Any]:
    """Yield a frame per step. The signature is that of `frames` in a game's drawing.py."""
    for step, moves in steps:
        yield [
            [
                seat,
                request.__struct_config__.tag,
                _format_fields(request),
                _format_move(moves.get(seat)),
            ]
            for seat, request in step.requests.items()
        ]


def _format_move(move: Reply | NoMove | None) -> list[tuple[str, str]] | str:
    if isinstance(move, NoMove):
        return "out of the game" if move.out else "illegal reply"
    return [] if move is None else _format_fields(move)


def _format_fields(message: Request | Reply) -> list[tuple[str, str]]:
    """Return (name, JSON) pairs. The base fields of `Start` are unset in playback, so omit them."""
    omitted = ("type", *Start.__struct_fields__) if isinstance(message, Start) else ("type",)
    fields = msgspec.json.decode(msgspec.json.encode(message), type=dict[str, msgspec.Raw])
    texts = ((name, bytes(raw).decode()) for name, raw in fields.items() if name not in omitted)
    return [
        (name, text if len(text) <= _MAX_VALUE_LENGTH else f"{text[:_MAX_VALUE_LENGTH]}…")
        for name, text in texts
    ]
