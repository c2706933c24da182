"""Build the replay frames of a simulator's game: each call, written as Python would print it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from engines.api import Deal, NoMove, Request, Step
from engines.bridges.simulator.messages import Call, Reject, Return

_MAX_VALUE_LENGTH = 2000
_MAX_OBJECT_LENGTH = 200
# A long container that this many objects of a class have in common is omitted.
_MIN_CONSTANT_OBJECTS, _MIN_CONSTANT_LENGTH = 8, 40
_Fields = list[tuple[str, str]]


def build_simulator_frames(
    params: Any, deal: Deal, steps: Iterable[tuple[Step, Mapping[int, Any]]]
) -> Iterator[Any]:
    """Yield a frame per step, in the format of `build_default_frames`."""
    formatters: dict[int, _CallFormatter] = defaultdict(_CallFormatter)
    for step, moves in steps:
        yield [
            [
                seat,
                *formatters[seat].format_request(request),
                formatters[seat].format_move(request, moves.get(seat)),
            ]
            for seat, request in step.requests.items()
        ]


class _CallFormatter:
    """Formats the messages of one seat. The page adds the spaces after separators."""

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}  # by the id of a value
        self._field_texts: dict[Any, dict[str, str]] = {}  # by the id of an object
        self._owner_ids: dict[tuple[str, str, str], set[int]] = defaultdict(set)

    def format_request(self, request: Request) -> tuple[str, _Fields]:
        if isinstance(request, Reject):
            return "rejected", [("expected", json.dumps(request.expected, ensure_ascii=False))]
        if not isinstance(request, Call):
            return str(request.__struct_config__.tag), []
        for value_id in request.release:
            self._texts.pop(value_id, None)
            self._field_texts.pop(value_id, None)
        arguments = [*(("", value) for value in request.args), *request.kwargs.items()]
        arguments += [(f"self.{name}", value) for name, value in request.attributes.items()]
        for _, value in arguments:  # finds the constant fields
            self._format_value(value, True)
        return request.method, [row for pair in arguments for row in self._format_argument(*pair)]

    def _format_argument(self, name: str, encoded: Any) -> _Fields:
        """Return one field, or one per attribute of an object whose text is long."""
        text = self._format_value(encoded, True)
        value_id = encoded.get("ref", encoded.get("id")) if isinstance(encoded, dict) else None
        if len(text) <= _MAX_OBJECT_LENGTH or value_id not in self._field_texts:
            return [(name, text)]
        owner = name or text.partition("(")[0]
        return [(f"{owner}.{key}", item) for key, item in self._field_texts[value_id].items()]

    def format_move(self, request: Request, move: Any) -> _Fields | str:
        if isinstance(move, NoMove):
            return "out of the game" if move.out else "illegal reply or exception"
        if not isinstance(move, Return) or getattr(request, "method", "") == "__init__":
            return []
        values = [("", move.value), *((f"sets {name}", value) for _, name, value in move.changes)]
        try:
            return [(name, self._format_value(value, False)) for name, value in values]
        except (TypeError, ValueError, LookupError, AttributeError, RecursionError):  # untrusted
            return "malformed value"

    def _omit_constant_fields(self, class_name: str, value_id: int, texts: dict[str, str]) -> None:
        for field, text in list(texts.items()):
            if len(text) >= _MIN_CONSTANT_LENGTH and text[0] in "[{":
                owner_ids = self._owner_ids[class_name, field, text]
                if len(owner_ids) < _MIN_CONSTANT_OBJECTS:
                    owner_ids.add(value_id)
                else:
                    del texts[field]

    def _format_value(self, encoded: Any, is_argument: bool) -> str:
        def format_items(items: Iterable[Any]) -> str:
            return ",".join(self._format_value(item, is_argument) for item in items)

        match encoded:
            case str():
                text = json.dumps(encoded, ensure_ascii=False)
            case {"ref": value_id}:
                text = self._texts.get(value_id, "…")
            case {"object": name, "fields": fields}:
                texts = {key: format_items([item]) for key, item in fields.items()}
                if is_argument:
                    self._omit_constant_fields(name, encoded["id"], texts)
                    self._field_texts[encoded["id"]] = texts
                pairs = (f"{key}={item}" for key, item in texts.items())
                text = f"{name.rpartition(':')[2]}({','.join(pairs)})"
            case {"list": items, "offset": _}:  # the earlier items are in an earlier frame
                text = f"[…{encoded['offset']} earlier,{format_items(items)}]"
            case {"list": items} | {"numpy": _, "value": list(items)} | list(items):
                text = f"[{format_items(items)}]"
            case {"tuple": items}:
                text = f"({format_items(items)})"
            case {"set": items} | {"frozenset": items}:
                text = f"{{{format_items(items)}}}"
            case {"dict": items}:
                pairs = (f"{format_items([key])}:{format_items([item])}" for key, item in items)
                text = f"{{{','.join(pairs)}}}"
            case {"enum": name, "name": member}:
                text = f"{name.rpartition(':')[2]}.{member}"
            case {"uuid": content}:
                text = f"UUID({content[:8]}…)"
            case {"reduce": name, "parts": [_, *parts]}:
                contents = [format_items(_list_contents(part)) for part in parts]
                text = encoded.get("text") or f"{name}({','.join(filter(None, contents))})"
            case {"global": content}:
                text = content.rpartition(":")[2]
            case {"float": content} | {"bytes": content} | {"value": content}:
                text = str(content)
            case _:
                text = repr(encoded)
        text = text if len(text) <= _MAX_VALUE_LENGTH else f"{text[:_MAX_VALUE_LENGTH]}…"
        if is_argument and isinstance(encoded, dict) and "id" in encoded:
            self._texts[encoded["id"]] = text
        return text


def _list_contents(part: Any) -> list[Any]:
    """List the values in one part of a reduced value: its arguments, state or items."""
    return [] if part is None else part.get("tuple", [part]) if isinstance(part, dict) else [part]
