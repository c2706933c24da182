"""Encodes the arguments of calls to one seat as JSON. `seat_values.py` decodes them.

None, booleans, integers, strings and finite floats stand for themselves. Any other value is an
object whose first key is its tag:

    {"tuple": [...]}, {"frozenset": [...]}, {"float": "inf"}, {"bytes": HEX}, {"uuid": TEXT}
    {"list": [...], "id": N}, {"set": [...], "id": N}, {"dict": [[KEY, VALUE], ...], "id": N}
    {"list": [...], "id": N, "offset": K}  the items after the K that were sent before
    {"object": "module:Class", "fields": {...}, "id": N}
    {"enum": "module:Class", "name": NAME}, {"global": "module:name"}
    {"numpy": DTYPE, "value": NESTED_LISTS}
    {"reduce": "Class", "parts": [...]}    the result of `__reduce_ex__`, towards a seat only
    {"ref": N}                             the value that was sent with this id

The seat updates a value with a known id in place, so it keeps its identity between calls. A value
that the simulator has not changed since it was sent is a `ref`.
"""

import copyreg
import math
import sys
import uuid
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Sequence
from enum import Enum
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from engines.bridges.simulator.declaration import GlueError
from engines.bridges.simulator.ordered_sets import OrderedFrozenSet, OrderedSet
from engines.bridges.simulator.sent_value import ChangeDetector, SentValue, get_fields

_MAX_RETAINED_VALUES = 4096  # per seat; the least recently sent are released first
_MAX_TEXT_LENGTH = 200
_PRIMITIVE_TYPES = frozenset({type(None), bool, int, str})
_HEAP_TYPE_FLAG = 1 << 9
_HINT = "List the field that holds it in `hidden`, or replace it in `rewrite_arguments`"


class ArgumentEncoder:
    def __init__(
        self,
        hidden_fields: Sequence[tuple[type, str]],
        check_module: Callable[[str], None],
        write_back_classes: Iterable[type] = (),
    ) -> None:
        """`check_module` raises `GlueError` for a module that seats cannot import."""
        self._hidden_fields, self._check_module = hidden_fields, check_module
        self._write_back_classes = tuple(write_back_classes)
        self._entries: OrderedDict[int, SentValue] = OrderedDict()  # by `id(value)`
        self._entries_by_id: dict[int, SentValue] = {}
        self._encoders: dict[type, Callable[[Any], Any]] = {
            float: lambda value: value if math.isfinite(value) else {"float": repr(value)},
            tuple: lambda value: {"tuple": self.encode_items(value)},
            **dict.fromkeys(
                [frozenset, OrderedFrozenSet], lambda value: {"frozenset": self._encode_set(value)}
            ),
            bytes: lambda value: {"bytes": value.hex()},
            uuid.UUID: lambda value: {"uuid": str(value)},
            **dict.fromkeys(
                [list, set, OrderedSet, dict],
                lambda value: self._encode_tracked(value, self._encode_container),
            ),
        }
        self._changes = ChangeDetector()
        self._next_id = self._call_index = 0
        self._dependencies: list[SentValue | None] = []  # of the value that is being encoded

    def begin_call(self) -> list[int]:
        """Return the ids that the seat must release before it decodes this call's arguments."""
        self._call_index += 1
        self._dependencies = []
        released_ids = []
        while len(self._entries) > _MAX_RETAINED_VALUES:
            released_ids.append(self._entries.popitem(last=False)[1].id)
            del self._entries_by_id[released_ids[-1]]
        self._changes.begin_call(bool(released_ids))
        return released_ids

    def get_sent_value(self, value_id: int, in_current_call: bool = False) -> Any:
        """Return the value that was sent with `value_id`, or None."""
        entry = self._entries_by_id.get(value_id)
        if entry is None or (in_current_call and entry.call_index != self._call_index):
            return None
        return entry.value

    def encode(self, value: Any) -> Any:
        cls = type(value)
        if cls in _PRIMITIVE_TYPES:
            return value
        if entry := self._entries.get(id(value)):
            self._entries.move_to_end(id(value))
            if entry.is_immutable:
                return {"ref": entry.id}
            if entry.call_index == self._call_index or self._changes.are_unchanged([entry]):
                self._dependencies.append(entry)
                return {"ref": entry.id}
        if cls not in self._encoders:
            self._encoders[cls] = self._create_encoder(cls)
        return self._encoders[cls](value)

    def encode_items(self, items: Iterable[Any]) -> list[Any]:
        return [
            item
            if type(item) in _PRIMITIVE_TYPES or (type(item) is float and math.isfinite(item))
            else self.encode(item)
            for item in items
        ]

    def _encode_tracked(
        self,
        value: Any,
        encode_content: Callable[[Any], dict[str, Any]],
        is_frozen: bool = False,
        hidden_fields: Collection[str] = (),
    ) -> dict[str, Any]:
        """Encode a value that has an id, and record its state for `ChangeDetector`."""
        if (entry := self._entries.get(id(value))) is None:
            entry = SentValue(self._next_id, value, hidden_fields)
            self._entries[id(value)] = self._entries_by_id[entry.id] = entry
            self._next_id += 1
        entry.call_index = self._call_index
        outer_dependencies, self._dependencies = self._dependencies, []
        encoded = encode_content(value)
        entry.record_state(self._dependencies, is_frozen)
        self._dependencies = outer_dependencies
        if not entry.is_immutable:
            outer_dependencies.append(entry)
        encoded["id"] = entry.id
        return encoded

    def _encode_set(self, items: Iterable[Any]) -> list[Any]:
        """Sort the items unless all are integers: their order may depend on the hash seed."""
        if not all(type(item) is int for item in items):
            items = sorted(items, key=_get_sort_key)
        return self.encode_items(items)

    def _encode_container(self, value: Any) -> dict[str, Any]:
        if type(value) is dict:
            return {"dict": [self.encode_items(item) for item in value.items()]}
        if isinstance(value, set):
            return {"set": self._encode_set(value)}
        entry = self._entries[id(value)]
        if offset := self._changes.count_unchanged_items(entry):
            self._dependencies += entry.dependencies
            return {"list": self.encode_items(value[offset:]), "offset": offset}
        return {"list": self.encode_items(value)}

    def _create_encoder(self, cls: type) -> Callable[[Any], Any]:
        if issubclass(cls, type | FunctionType | BuiltinFunctionType):
            return lambda value: {"global": self._get_global_name(value)}
        if issubclass(cls, MethodType | ModuleType):
            raise GlueError(f"a {cls.__name__} cannot be sent to a seat. {_HINT}")
        if issubclass(cls, Enum):
            name = self._get_global_name(cls)
            return lambda value: (
                {"enum": name, "name": value.name}
                if value.name in cls.__members__
                else self._encode_reduced(value)
            )
        hidden = {field for owner, field in self._hidden_fields if issubclass(cls, owner)}
        if _is_plain_class(cls):
            return self._create_object_encoder(cls, hidden)
        if hidden:
            raise GlueError(
                f"`hidden` cannot omit fields of {cls.__name__}, which defines how it is pickled. "
                "Replace it in `rewrite_arguments`"
            )
        numpy = sys.modules.get("numpy")
        if numpy and (cls is numpy.ndarray or issubclass(cls, numpy.generic)):
            return self._encode_numpy
        return self._encode_reduced

    def _create_object_encoder(self, cls: type, hidden: set[str]) -> Callable[[Any], Any]:
        name = self._get_global_name(cls)
        is_always_sent = issubclass(cls, self._write_back_classes)
        is_frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)

        def encode_object(value: Any) -> dict[str, Any]:
            fields = get_fields(value)
            if hidden and (unknown := hidden - fields.keys()):
                raise GlueError(f"`hidden` names {sorted(unknown)}, but {name} has {list(fields)}")
            encoded = {}
            for field, item in fields.items():
                try:
                    if field not in hidden:
                        encoded[field] = self.encode(item)
                except GlueError as error:
                    raise GlueError(f"{name}.{field}: {error}") from None
            if is_always_sent:
                self._dependencies.append(None)
            return {"object": name, "fields": encoded}

        return lambda value: self._encode_tracked(value, encode_object, is_frozen, hidden)

    def _encode_numpy(self, value: Any) -> dict[str, Any]:
        numpy = sys.modules["numpy"]
        if value.dtype.kind not in "biuf" or not value.size or not numpy.isfinite(value).all():
            return self._encode_reduced(value)
        self._dependencies.append(None)
        return {"numpy": value.dtype.name, "value": value.tolist()}

    def _encode_reduced(self, value: Any) -> dict[str, Any]:
        self._dependencies.append(None)
        cls = type(value)
        try:
            reducer = copyreg.dispatch_table.get(cls)
            parts: list[Any] = list(reducer(value) if reducer else value.__reduce_ex__(4))
        except Exception as error:
            raise GlueError(f"a {cls.__name__} cannot be sent ({error}). {_HINT}") from None
        parts += [None] * (5 - len(parts))
        parts[3:5] = tuple(parts[3] or ()), tuple(parts[4] or ())
        encoded = {"reduce": cls.__name__, "parts": self.encode_items(parts[:5])}
        # For replays: the parts of a geometry, for example, are one unreadable byte string.
        if [type(part) for part in parts[1]] == [bytes] and " at 0x" not in (text := repr(value)):
            encoded["text"] = text[:_MAX_TEXT_LENGTH]
        return encoded

    def _get_global_name(self, value: Any) -> str:
        name = f"{value.__module__}:{value.__qualname__}"
        owner = getattr(value, "__self__", None)
        if "<" in name or not (owner is None or isinstance(owner, ModuleType)):
            raise GlueError(f"{name} cannot be imported by a seat. {_HINT}")
        self._check_module(value.__module__)
        return name


def _is_plain_class(cls: type) -> bool:
    """Return whether the instances of `cls` consist of their attributes alone."""
    hooks = {"__reduce__", "__reduce_ex__", "__getnewargs__", "__getnewargs_ex__", "__new__"}
    if not hasattr(cls, "__dataclass_fields__"):  # `slots=True` generates these two
        hooks |= {"__getstate__", "__setstate__"}
    return all(
        base.__flags__ & _HEAP_TYPE_FLAG and hooks.isdisjoint(vars(base))
        for base in cls.__mro__[:-1]
    )


def _get_sort_key(value: Any) -> str:
    """Return text that depends on neither addresses nor the hash seed."""
    if isinstance(value, frozenset):
        return str(sorted(map(_get_sort_key, value)))
    if isinstance(value, tuple):
        return str(list(map(_get_sort_key, value)))
    if not isinstance(value, Enum) and _is_plain_class(type(value)):
        fields = get_fields(value).values()
        return str([_get_sort_key(item) for item in fields if type(item).__hash__ is not None])
    return repr(value)
