"""Decodes arguments and encodes return values, inside a seat. See `arguments.py` for the format."""

import importlib
import math
import sys
import uuid
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from functools import cache
from itertools import islice
from typing import Any

from engines.bridges.simulator.names import ReturnType, import_object

_MAX_ITEMS = 1 << 20  # taken from an iterator, which may be infinite
_PRIMITIVE_TYPES = frozenset({type(None), bool, int, str})
_import_cached = cache(import_object)


class SeatValues:
    """The values that a seat was sent, by id."""

    def __init__(self, return_types: Sequence[ReturnType]) -> None:
        self._return_types = return_types
        self._values: dict[int, Any] = {}
        self._sent_items: dict[int, list[Any]] = {}  # of each list, without the player's changes
        # By `id(object)`: its id in the protocol, and the fields with which it was last sent.
        self._sent_objects: dict[int, tuple[int, dict[str, Any]]] = {}
        self.decoded_objects: list[tuple[int, Any]] = []  # the caller clears it

    def release_values(self, value_ids: Iterable[int]) -> None:
        for value_id in value_ids:
            self._sent_items.pop(value_id, None)
            self._sent_objects.pop(id(self._values.pop(value_id)), None)

    def decode_items(self, items: Iterable[Any]) -> list[Any]:
        return [self.decode(item) if type(item) is dict else item for item in items]

    def decode(self, encoded: Any) -> Any:
        if type(encoded) is not dict:
            return encoded
        tag = next(iter(encoded))
        content = encoded[tag]
        match tag:
            case "ref":
                return self._values[content]
            case "object":
                return self._decode_object(_import_cached(content), encoded)
            case "tuple":
                return tuple(self.decode_items(content))
            case "list":
                value = self._values.setdefault(encoded["id"], [])
                items = self._sent_items.setdefault(encoded["id"], [])
                items[encoded.get("offset", 0) :] = self.decode_items(content)
                value[:] = items
                return value
            case "set" | "dict":
                value = self._values.setdefault(encoded["id"], set() if tag == "set" else {})
                value.clear()
                value.update(map(self.decode if tag == "set" else self.decode_items, content))
                return value
            case "frozenset":
                return frozenset(self.decode_items(content))
            case "float":
                return float(content)
            case "bytes":
                return bytes.fromhex(content)
            case "uuid":
                return uuid.UUID(content)
            case "enum":
                return _import_cached(content)[encoded["name"]]
            case "global":
                return _import_cached(content)
            case "numpy":
                return importlib.import_module("numpy").array(encoded["value"], content)[()]
        return _reconstruct_value(*self.decode_items(encoded["parts"]))

    def _decode_object(self, cls: Any, encoded: dict[str, Any]) -> Any:
        """Set the fields that were sent. Those that the player added remain."""
        value_id = encoded["id"]
        if (value := self._values.get(value_id)) is None:
            value = self._values[value_id] = object.__new__(cls)
        fields = encoded["fields"]
        for field, item in fields.items():
            if type(item) is dict:
                item = fields[field] = self.decode(item)
            object.__setattr__(value, field, item)
        self._sent_objects[id(value)] = value_id, fields
        self.decoded_objects.append((value_id, value))
        return value

    def encode(self, value: Any) -> Any:
        cls = type(value)
        if cls in _PRIMITIVE_TYPES:
            return value
        if cls is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if cls is list:
            return [self.encode(item) for item in value]
        if cls is tuple:
            return {"tuple": [self.encode(item) for item in value]}
        value_id, sent_fields = self._sent_objects.get(id(value), (None, {}))
        for name, return_class, positional, keywords in self._return_types:
            if isinstance(value, return_class):
                if isinstance(value, Enum):
                    return {"enum": name, "name": value.name}
                fields = {
                    field: self.encode(getattr(value, field))
                    for field in (*positional, *keywords)
                    if hasattr(value, field)
                }
                encoded = {"object": name, "fields": fields}
                return encoded if value_id is None else {**encoded, "id": value_id}
        if value_id is not None and all(
            getattr(value, field, None) is item for field, item in sent_fields.items()
        ):
            return {"ref": value_id}
        return self._encode_by_base_type(value)

    def _encode_by_base_type(self, value: Any) -> Any:
        numpy = sys.modules.get("numpy")
        if numpy and isinstance(value, numpy.ndarray | numpy.generic):
            encoded = self.encode(value.tolist())
            is_numeric = value.dtype.kind in "biuf"
            return {"numpy": value.dtype.name, "value": encoded} if is_numeric else encoded
        match value:
            case uuid.UUID():
                return {"uuid": str(value)}
            case bytes():
                return {"bytes": value.hex()}
            case str():
                return str.__str__(value)
            case int():
                return int(value)
            case float():
                return self.encode(float(value))
            case tuple():
                return self.encode(tuple(value))
            case set():
                return {"set": self.encode(list(value))}
            case frozenset():
                return {"frozenset": self.encode(list(value))}
            case Mapping():
                return {"dict": [self.encode(list(item)) for item in value.items()]}
            case Iterable():
                return self.encode(list(islice(value, _MAX_ITEMS)))
        return {"unsupported": f"{type(value).__module__}:{type(value).__qualname__}"}


def _reconstruct_value(
    function: Any, args: Any, state: Any, list_items: Any, dict_items: Any
) -> Any:
    """Apply the result of `__reduce_ex__`, as the pickle protocol specifies."""
    value = function(*args)
    for item in list_items:
        value.append(item)
    for key, item in dict_items:
        value[key] = item
    if state is not None and hasattr(value, "__setstate__"):
        value.__setstate__(state)
    elif state is not None:
        for fields in state if type(state) is tuple else [state]:
            for field, item in (fields or {}).items():
                object.__setattr__(value, field, item)
    return value
