"""Finds the seats whose moves made a simulator raise an exception.

The last seat to move may be innocent, because a simulator can collect all moves before it applies
any. So the values that the failing code uses are compared, by identity, with each seat's last move.
"""

import ast
import contextlib
import inspect
import linecache
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import lru_cache
from itertools import islice
from types import FrameType, TracebackType
from typing import Any

from engines.bridges.simulator.public_files import parse_source

_MAX_DEPTH = 3
_CONTAINER_TYPES = (list, tuple, set, frozenset)
_CACHED_INTEGERS, _EMPTY_TUPLE = range(-5, 257), ()
_MISSING = object()


def is_installation_error(error: BaseException) -> bool:
    """Return whether `error` indicates a missing module, file or name, which no move causes."""
    is_unbound = isinstance(error, UnboundLocalError)  # no branch handled the move
    return isinstance(error, ImportError | OSError | SyntaxError | NameError) and not is_unbound


def find_responsible_seats(
    error: BaseException, last_moves: Mapping[int, Any], source_roots: tuple[str, ...]
) -> list[int]:
    """Return the seats to which `error` is attributed. `last_moves` is by seat, oldest first.

    The result is empty unless the evidence identifies one move, which several seats may have made.
    Only frames of files under `source_roots` are inspected.
    """
    entries = [
        entry
        for entry in _walk_traceback(error.__traceback__)
        if entry.tb_frame.f_code.co_filename.startswith(source_roots)
    ]
    unapplied_seats = _find_collected_seats(entries, last_moves) or list(last_moves)[-1:]
    for operands in _list_operand_groups(entries):
        operand_ids = set(map(id, operands))
        # An operand such as 0 or None can match any move by coincidence, so it counts only for a
        # move that is not applied yet. As a part of a move, it counts only if there is one such.
        seats = [
            seat
            for seat, move in last_moves.items()
            for part in _list_parts(move, _MAX_DEPTH)
            if id(part) in operand_ids
            and (
                not _is_shared(part)
                or unapplied_seats == [seat]
                or (part is move and seat in unapplied_seats)
            )
        ]
        if seats:
            return sorted(set(seats)) if len({id(last_moves[seat]) for seat in seats}) == 1 else []
    return []


def _walk_traceback(entry: TracebackType | None) -> Iterator[TracebackType]:
    while entry:
        yield entry
        entry = entry.tb_next


def _find_collected_seats(entries: list[TracebackType], last_moves: Mapping[int, Any]) -> list[int]:
    """Return the last seats to move, if a container holds exactly their moves and at least two."""
    count, move_ids = 0, list(map(id, last_moves.values()))
    for entry in entries:
        for local in entry.tb_frame.f_locals.values():
            for container in [local, *_list_attributes(local)]:
                item_ids = sorted(map(id, _list_items(container)))
                if len(item_ids) > max(count, 1) and item_ids == sorted(move_ids[-len(item_ids) :]):
                    count = len(item_ids)
    return list(last_moves)[-count:] if count else []


def _list_operand_groups(entries: list[TracebackType]) -> Iterator[list[Any]]:
    """Yield for each frame, innermost first, the values on its failing lines and its arguments."""
    for entry in reversed(entries):
        frame, code = entry.tb_frame, entry.tb_frame.f_code
        first_line, last_line, _, _ = next(islice(code.co_positions(), entry.tb_lasti // 2, None))
        lines = range(first_line or 0, (last_line or 0) + 1)
        nodes = _list_expressions("".join(linecache.getlines(code.co_filename)))
        yield [_evaluate(node, frame) for node in nodes if node.lineno in lines]
        yield [frame.f_locals.get(name, _MISSING) for name in inspect.getargs(code).args]


@lru_cache(maxsize=16)
def _list_expressions(source: str) -> list[ast.expr]:
    return [node for node in ast.walk(parse_source(source.encode())) if isinstance(node, ast.expr)]


def _evaluate(node: ast.expr, frame: FrameType) -> Any:
    """Return the value of a local variable, or of its attribute or item, without side effects."""
    match node:
        case ast.Name(id=name, ctx=ast.Load()):
            return frame.f_locals.get(name, _MISSING)
        case ast.Attribute(value=owner, attr=name):
            return inspect.getattr_static(_evaluate(owner, frame), name, _MISSING)
        case ast.Subscript(value=owner, slice=index):
            container = _evaluate(owner, frame)
            key = index.value if isinstance(index, ast.Constant) else _evaluate(index, frame)
            if type(container) in (list, tuple, dict):
                with contextlib.suppress(LookupError, TypeError):
                    return container[key]
    return _MISSING


def _list_parts(move: Any, depth: int) -> Iterator[Any]:
    yield move
    if depth and not _is_shared(move):
        for item in [*_list_items(move), *_list_attributes(move)]:
            yield from _list_parts(item, depth - 1)


def _is_shared(value: Any) -> bool:
    """Return whether an equal value from another source may be the same object."""
    if isinstance(value, int):
        return value in _CACHED_INTEGERS
    return value is None or isinstance(value, str | bytes | Enum) or value is _EMPTY_TUPLE


def _list_attributes(value: Any) -> list[Any]:
    with contextlib.suppress(AttributeError):  # `getattr` could call a proxy's `__getattr__`
        return list(object.__getattribute__(value, "__dict__").values())
    return []


def _list_items(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, _CONTAINER_TYPES) else []
