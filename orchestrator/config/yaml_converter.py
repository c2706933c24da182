"""Convert YAML nodes to declared types.

The target type replaces YAML's implicit typing: `no`, `007` and `1.10` stay unchanged in a `str`
field, and `010` and `1e3` are 10 and 1000 in a numeric field.
"""

import enum
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec

from orchestrator.config.yaml_parser import YamlNode, parse_yaml
from orchestrator.formatting import suggest_name

T = TypeVar("T")

_NUMBER_PATTERN = re.compile(r"[-+]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NULL_SPELLINGS = ("", "~", "null", "Null", "NULL")


def read_yaml(data: bytes, name: str, target_type: type[T]) -> T:
    """Parse `data` as `target_type`, or raise `UserError`. `YamlNode` fields stay unconverted."""
    value: T = convert_node(parse_yaml(data, name), target_type, "the file")
    return value


def convert_node(node: YamlNode, target_type: Any, label: str) -> Any:
    """Convert `node` to `target_type`. `label` names the value in error messages."""
    if target_type is YamlNode:
        return node
    try:
        return msgspec.convert(_convert_to_builtins(node, target_type, label), target_type)
    except msgspec.ValidationError as error:
        reason = re.sub(r"Expected `(int|float)`", "must be", str(error))
        raise node.create_error(f"{label}: {reason}") from None


def get_mapping(
    node: YamlNode, label: str, keys: Sequence[str] | None = None
) -> dict[str, YamlNode]:
    """Return the entries of `node`. Raise `UserError` for a non-mapping or a key not in `keys`."""
    if node.is_empty:
        return {}
    if not isinstance(node.value, dict):
        raise _create_type_error(node, label, "`key: value` entries, with a space after each colon")
    for key, entry in node.value.items():
        if keys is not None and key not in keys:
            if entry.is_empty and re.search("[:=]", key):
                raise entry.create_error(
                    f"write {key!r} as `key: value`, with a space after the colon"
                )
            raise entry.create_error(f"unknown key {key!r} in {label}; {suggest_name(key, keys)}")
    return node.value


def _convert_to_builtins(node: YamlNode, target_type: Any, label: str) -> Any:
    origin, arguments = get_origin(target_type) or target_type, get_args(target_type)
    if origin is Annotated:
        return _convert_to_builtins(node, arguments[0], label)
    if origin in (Union, UnionType):
        return _convert_to_builtins(node, _select_union_member(node, arguments), label)
    if origin is NoneType:
        return None
    if origin is YamlNode:
        return node
    if origin is Any:
        return _convert_to_builtins(
            node, int | float | bool | str | list[Any] | dict[str, Any] | None, label
        )
    if _is_subclass(origin, msgspec.Struct):
        return _convert_fields(node, target_type, label)
    if _get_node_type(target_type) is dict:
        key_type, value_type = arguments or (str, Any)
        return {
            convert_node(YamlNode(key, entry.location), key_type, label): convert_node(
                entry, value_type, key
            )
            for key, entry in get_mapping(node, label).items()
        }
    if _get_node_type(target_type) is list:
        return _convert_items(node, target_type, label)
    if not isinstance(node.value, str) or node.is_empty:
        raise _create_type_error(node, label, "one value")
    return _convert_scalar(node, node.value, target_type, label)


def _is_subclass(target_type: Any, base: Any) -> bool:
    return isinstance(target_type, type) and issubclass(target_type, base)


def _strip_annotations(target_type: Any) -> Any:
    return get_args(target_type)[0] if get_origin(target_type) is Annotated else target_type


def _get_node_type(target_type: Any) -> type:
    """Return the type of `YamlNode.value` that represents `target_type`."""
    origin = get_origin(_strip_annotations(target_type)) or _strip_annotations(target_type)
    if _is_subclass(origin, (msgspec.Struct, Mapping)):
        return dict
    return list if origin in (list, tuple, set, frozenset, Sequence) else str


def _select_union_member(node: YamlNode, members: tuple[Any, ...]) -> Any:
    """Return the union member that matches `node`, or else the one to name in the error."""
    if NoneType in members and not node.quoted and node.value in _NULL_SPELLINGS:
        return NoneType
    member_types = [member for member in members if member is not NoneType]
    node_type = type(node.value)
    member_types = [
        member for member in member_types if _get_node_type(member) is node_type
    ] or member_types
    preferred_types: list[type] = [str]
    if isinstance(node.value, str) and not node.quoted:
        if _NUMBER_PATTERN.fullmatch(node.value):
            preferred_types = (
                [int, float] if Decimal(node.value).as_integer_ratio()[1] == 1 else [float, int]
            )
        elif node.value.lower() in _BOOLEANS:
            preferred_types = [bool]
    matches = [
        member
        for expected in [*preferred_types, str]
        for member in member_types
        if _strip_annotations(member) is expected
    ]
    literals = [member for member in member_types if get_origin(member) is Literal]
    return (matches or literals or member_types)[0]


def _convert_fields(node: YamlNode, target_type: Any, label: str) -> dict[str, Any]:
    fields = {field.encode_name: field for field in msgspec.structs.fields(target_type)}
    entries = get_mapping(node, label, list(fields))
    for name, field in fields.items():
        if field.required and name not in entries:
            raise node.create_error(f"{label} needs the key {name!r}")
    return {key: convert_node(entry, fields[key].type, key) for key, entry in entries.items()}


def _convert_items(node: YamlNode, target_type: Any, label: str) -> list[Any]:
    items, member_types = node.list_items(), get_args(target_type) or (Any, ...)
    if get_origin(target_type) is not tuple or member_types[-1] is ...:
        member_types = member_types[:1] * len(items)
    if len(items) != len(member_types):
        raise _create_type_error(node, label, f"a list of {len(member_types)} values")
    return [
        convert_node(item, item_type, label)
        for item, item_type in zip(items, member_types, strict=True)
    ]


def _convert_scalar(node: YamlNode, text: str, target_type: Any, label: str) -> Any:
    if target_type is bool:
        if text.lower() not in _BOOLEANS:
            raise _create_type_error(node, label, "true or false")
        return _BOOLEANS[text.lower()]
    if target_type in (int, float):
        return _convert_number(node, text.strip().replace("\u2212", "-"), target_type, label)
    if get_origin(target_type) is Literal or _is_subclass(target_type, enum.Enum):
        choices = {
            str(choice): choice
            for choice in get_args(target_type) or [member.value for member in target_type]
        }
        if text not in choices:
            raise node.create_error(f"{label} cannot be {text!r}; {suggest_name(text, choices)}")
        return choices[text]
    return text


def _convert_number(node: YamlNode, text: str, target_type: type, label: str) -> int | float:
    if len(text) > 100 or not _NUMBER_PATTERN.fullmatch(text):
        example = "a whole number like 1000" if target_type is int else "a number like 1000 or 0.5"
        raise _create_type_error(node, label, example + (", with no comma" if "," in text else ""))
    if target_type is float:
        return float(text) + 0.0  # -0.0 would hash differently from 0.0
    numerator, denominator = Decimal(text).as_integer_ratio()
    if denominator != 1 or re.fullmatch(r"[-+]?\d{1,3}\.000", text):
        raise _create_type_error(node, label, "a whole number like 1000, with no point")
    return numerator


def _create_type_error(node: YamlNode, label: str, expected: str) -> Exception:
    if node.is_empty:
        return node.create_error(f"{label} has no value")
    if isinstance(node.value, str):
        return node.create_error(f"{label} takes {expected}, not {node.value[:60]!r}")
    actual = "a list" if isinstance(node.value, list) else "a mapping"
    return node.create_error(f"{label} takes {expected}, not {actual}")
