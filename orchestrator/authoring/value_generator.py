"""Generates random JSON values, either untyped or of a declared type."""

import random
from collections.abc import Collection, Mapping
from typing import Any

from msgspec import inspect

_MAX_DEPTH = 5
_MAX_LENGTH = 1000
_EXTREME_INTEGERS = (-1, -2, 1000, 2**31, -(2**63), 10**30, 10**400)
_EXTREME_FLOATS = (-1.0, -0.0, 5e-324, 1e308, -1e308)
_SAMPLE_STRINGS = ("", "0", "a", "null", "two\nlines", "\x00\x1b[2J", "é😀")


def generate_json(rng: random.Random, keys: Collection[str] = (), depth: int = 0) -> Any:
    """Return a random JSON value whose objects take most of their keys from `keys`."""
    json_types = ("leaf", "list", "object")
    match rng.choices(json_types, (1 + 4 * depth**2, 1, 1 if depth else 8))[0]:
        case "list":
            return [generate_json(rng, keys, depth + 1) for _ in range(rng.randrange(4))]
        case "object":
            return {
                key: generate_json(rng, keys, depth + 1)
                for key in (*keys, "x")
                if rng.random() < 0.6
            }
    return rng.choice(
        rng.choice(
            [(None, True, False), range(4), _EXTREME_INTEGERS, _EXTREME_FLOATS, _SAMPLE_STRINGS]
        )
    )


class ValueGenerator:
    """Generates one value of a type, biased toward legal moves.

    Legal moves often reuse a value or a list length from the seat's requests. `observed` maps each
    request field to its latest value.
    """

    def __init__(
        self, rng: random.Random, observed: Mapping[str, Any], use_extreme_values: bool
    ) -> None:
        self._rng, self._observed, self._use_extreme_values = rng, observed, use_extreme_values
        self._observed_values = list(observed.values()) or [None]
        length_hint = rng.choice(self._observed_values)
        length_hint = len(length_hint) if isinstance(length_hint, list | tuple) else length_hint
        self._preferred_length = (
            length_hint
            if type(length_hint) is int and 0 < length_hint <= _MAX_LENGTH
            else rng.randint(1, 4)
        )
        self._range_width = rng.choice((1, 3, self._preferred_length - 1, self._preferred_length))
        self._reuse_probability = rng.choice((0, 0, 0.5, 1))

    def generate_record(
        self, type_info: Any, optional_fields: Collection[str], depth: int = 0
    ) -> Any:
        """Return a record with its required fields and those in `optional_fields`."""
        is_array = getattr(type_info, "array_like", False) or isinstance(
            type_info, inspect.NamedTupleType
        )
        values = (
            {type_info.tag_field: type_info.tag} if getattr(type_info, "tag_field", None) else {}
        )
        for field in type_info.fields:
            if field.required or is_array or field.encode_name in optional_fields:
                values[field.encode_name] = self._generate_value(
                    field.type, field.encode_name, depth + 1
                )
        return list(values.values()) if is_array else values

    def _generate_value(self, type_info: Any, name: str, depth: int) -> Any:
        rng = self._rng
        match type_info:
            case inspect.Metadata():
                return self._generate_value(type_info.type, name, depth)
            case inspect.UnionType():
                return self._generate_value(rng.choice(type_info.types), name, depth)
            case inspect.NoneType():
                return None
            case inspect.BoolType():
                return rng.random() < 0.5
            case inspect.LiteralType():
                return rng.choice(type_info.values)
            case inspect.EnumType():
                return rng.choice(list(type_info.cls)).value
            case inspect.IntType():
                return self._sample_observed_value(name, int) or self._generate_integer(type_info)
            case inspect.FloatType():
                return self._sample_observed_value(name, float) or self._generate_float(type_info)
            case inspect.StrType():
                return self._sample_observed_value(name, str) or rng.choice(_SAMPLE_STRINGS)
            case _ if depth > _MAX_DEPTH:  # a recursive type
                return None
            case inspect.TupleType():
                items = [
                    self._generate_value(item, name, depth + 1) for item in type_info.item_types
                ]
                return self._sample_observed_value(name, list, tuple) or items
            case inspect.CollectionType():
                return self._generate_list(type_info, name, depth)
            case inspect.DictType():
                keys = self._generate_keys(type_info.key_type, name, depth)
                return {
                    str(key): self._generate_value(type_info.value_type, name, depth + 1)
                    for key in keys
                }
            case _ if hasattr(type_info, "fields"):
                optional_fields = [
                    field.encode_name for field in type_info.fields if rng.random() < 0.5
                ]
                return self._sample_observed_value(name, dict) or self.generate_record(
                    type_info, optional_fields, depth
                )
        return generate_json(rng)

    def _sample_observed_value(self, name: str, *types: type) -> Any:
        """Return a random nested part of `observed` that has one of `types`, or None."""
        rng = self._rng
        if rng.random() >= self._reuse_probability:
            return None
        use_same_field = name in self._observed and rng.random() < 0.7
        value = self._observed[name] if use_same_field else rng.choice(self._observed_values)
        matches = []
        while True:
            if type(value) in types:
                matches.append(value)
            if not (value and isinstance(value, list | tuple | dict)):
                return rng.choice(matches) if matches else None
            if isinstance(value, dict):
                value = [*value.values(), *(value if str in types else ())]
            value = rng.choice(value)

    def _generate_keys(self, type_info: Any, name: str, depth: int) -> list[Any]:
        if sampled := self._sample_observed_value(name, dict):
            return list(sampled)
        return [
            self._generate_value(type_info, name, depth)
            for _ in range(self._generate_length(depth))
        ]

    def _generate_integer(self, type_info: inspect.IntType) -> int:
        if self._use_extreme_values and self._rng.random() < 0.3:
            return self._rng.choice(_EXTREME_INTEGERS)
        low = (
            type_info.ge
            if type_info.ge is not None
            else type_info.gt + 1
            if type_info.gt is not None
            else None
        )
        high = (
            type_info.le
            if type_info.le is not None
            else type_info.lt - 1
            if type_info.lt is not None
            else None
        )
        if low is None:
            low = 0 if high is None or high >= 0 else high - self._range_width
        if high is None or (self._rng.random() < 0.5 and low + self._range_width < high):
            high = low + self._range_width
        return self._rng.randint(low, high) * (type_info.multiple_of or 1)

    def _generate_float(self, type_info: inspect.FloatType) -> float:
        if self._use_extreme_values and self._rng.random() < 0.3:
            return self._rng.choice(_EXTREME_FLOATS)
        low = next((bound for bound in (type_info.ge, type_info.gt) if bound is not None), 0)
        high = next(
            (bound for bound in (type_info.le, type_info.lt) if bound is not None),
            low + self._range_width,
        )
        return self._rng.choice((low, high, round(self._rng.uniform(low, high), 3)))

    def _generate_length(self, depth: int) -> int:
        return (
            self._preferred_length
            if depth == 1 and self._rng.random() < 0.8
            else self._rng.randrange(4)
        )

    def _generate_list(self, type_info: inspect.CollectionType, name: str, depth: int) -> list[Any]:
        rng = self._rng
        if sampled := self._sample_observed_value(name, list, tuple):
            subset = rng.sample(sampled, rng.choice((len(sampled), rng.randint(1, len(sampled)))))
            return rng.choice((list(sampled), subset))
        length = max(self._generate_length(depth), type_info.min_length or 0)
        length = length if type_info.max_length is None else min(length, type_info.max_length)
        item_type = getattr(type_info.item_type, "type", type_info.item_type)  # unwrap `Metadata`
        if isinstance(item_type, inspect.IntType) and rng.random() < 0.25:
            first = rng.randrange(2)
            return rng.sample(range(first, first + length), length)
        return [self._generate_value(item_type, name, depth + 1) for _ in range(length)]
