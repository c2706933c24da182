"""Lists what a simulator's seats receive, so that its author can spot a secret."""

import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from engines.bridges.simulator import Simulator
from engines.bridges.simulator.messages import Call

_LINE_LENGTH = 100
_MAX_FILE_COUNT = 20  # above it, the patterns of `public` are shown instead


def describe_seat_inputs(simulator: Simulator, calls: Iterable[Call]) -> str:
    """Name the public files, the methods in `calls`, and every field of each class in them."""
    paths = sorted(simulator.read_public_files())
    if len(paths) > _MAX_FILE_COUNT:
        paths = list(simulator.public)
    names_by_label: dict[str, dict[str, None]] = {
        "files": dict.fromkeys(paths),
        "calls": {},
    }
    for call in calls:
        names_by_label["calls"][call.method] = None
        if call.attributes:
            names_by_label.setdefault("the player", {}).update(dict.fromkeys(call.attributes))
        for class_name, fields in _find_objects([call.args, call.kwargs, call.attributes]):
            names_by_label.setdefault(class_name, {}).update(dict.fromkeys(fields))
    lines = [
        textwrap.fill(
            f"  {label}: {', '.join(names) or 'none'}", _LINE_LENGTH, subsequent_indent="    "
        )
        for label, names in names_by_label.items()
    ]
    heading = "seats receive the following. Remove any secret with `public` or `hidden`:"
    return "\n".join([heading, *lines])


def _find_objects(encoded: Any) -> Iterator[tuple[str, Iterable[str]]]:
    """Yield the class and the field names of each object, in the format of `ArgumentEncoder`."""
    match encoded:
        case {"object": str(name), "fields": dict(fields), "id": _}:
            yield name, fields
        case {"reduce": str(name), "parts": [_, _, {"dict": state}, *_]}:
            yield name, [str(key) for key, _ in state]
        case {"reduce": str(name), "parts": _}:
            yield name, ["its whole state"]
    if isinstance(encoded, dict | list):
        for item in encoded.values() if isinstance(encoded, dict) else encoded:
            yield from _find_objects(item)
