"""Rebuilds the value that a seat returned, in the trusted process.

The input is untrusted. It can yield only built-in values, numeric arrays, objects that the seat was
sent, and the results of the constructors in `Simulator.returns`. No name in it is imported.
"""

import importlib
import uuid
from collections.abc import Mapping
from enum import Enum
from typing import Any

from engines.api import Illegal
from engines.bridges.simulator.arguments import ArgumentEncoder
from engines.bridges.simulator.names import ReturnType
from engines.bridges.simulator.ordered_sets import OrderedFrozenSet, OrderedSet

_MAX_INTEGER_BITS = 256
_MAX_DEPTH = 40
_NUMPY_TYPES = {"bool", "float16", "float32", "float64"}
_NUMPY_TYPES |= {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}


class ReplyDecoder:
    def __init__(self, return_types: Mapping[str, ReturnType], encoder: ArgumentEncoder) -> None:
        self._return_types, self._encoder = return_types, encoder
        self.has_decoded_non_finite = False

    def decode(self, encoded: Any) -> Any:
        """Return the value of `encoded`, or raise `Illegal`."""
        try:
            return self._decode_value(encoded, 0)
        except Illegal:
            raise
        except Exception as error:
            raise Illegal(f"a valid value, but got {type(error).__name__}: {error}") from None

    def _decode_value(self, encoded: Any, depth: int) -> Any:
        if type(encoded) is int and encoded.bit_length() > _MAX_INTEGER_BITS:
            raise Illegal(f"integers of at most {_MAX_INTEGER_BITS} bits")
        if not isinstance(encoded, list | dict):
            return encoded
        if depth > _MAX_DEPTH:
            raise Illegal(f"a value that is nested at most {_MAX_DEPTH} deep")
        depth += 1
        match encoded:
            case list():
                return [self._decode_value(item, depth) for item in encoded]
            case {"tuple": list(items)}:
                return tuple([self._decode_value(item, depth) for item in items])
            case {"object": str(name), "fields": dict(fields)} if name in self._return_types:
                return self._decode_object(name, fields, encoded.get("id"), depth)
            case {"ref": int(value_id)}:
                value = self._encoder.get_sent_value(value_id)
                if value is not None and not isinstance(value, list | set | dict):
                    return value
            case {"set": list(items)}:
                return OrderedSet(self._decode_value(items, depth))
            case {"frozenset": list(items)}:
                return OrderedFrozenSet(self._decode_value(items, depth))
            case {"dict": list(items)}:
                return dict(self._decode_value(items, depth))
            case {"float": "inf" | "-inf" | "nan" as text}:
                self.has_decoded_non_finite = True
                return float(text)
            case {"bytes": str(text)}:
                return bytes.fromhex(text)
            case {"uuid": str(text)}:
                return uuid.UUID(text)
            case {"enum": str(name), "name": str(member)} if name in self._return_types:
                return self._return_types[name].cls.__members__[member]
            case {"numpy": str(dtype), "value": value} if dtype in _NUMPY_TYPES:
                numpy = importlib.import_module("numpy")
                return numpy.array(self._decode_value(value, depth), dtype)[()]
        allowed = ", ".join(["a built-in value", "an unmodified argument", *self._return_types])
        raise Illegal(f"one of: {allowed}. Got {encoded!r:.200}")

    def _decode_object(self, name: str, encoded: dict[str, Any], value_id: Any, depth: int) -> Any:
        """Return the object that was sent with `value_id` if it is equal, or else a new one."""
        _, cls, positional, keywords = self._return_types[name]
        if issubclass(cls, Enum):
            raise Illegal(f"a member of {name}")
        fields = {
            field: self._decode_value(encoded[field], depth)
            for field in (*positional, *keywords)
            if field in encoded
        }
        original = self._encoder.get_sent_value(value_id) if type(value_id) is int else None
        if isinstance(original, cls) and all(
            type(item) is type(getattr(original, field)) and _is_equal(item, original, field)
            for field, item in fields.items()
        ):
            return original
        return cls(*[fields.pop(field) for field in positional], **fields)


def _is_equal(value: Any, original: Any, field: str) -> bool:
    return (value == getattr(original, field)) is True  # arrays compare elementwise
