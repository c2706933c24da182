"""Renders a game's protocol reference in Markdown, from its message types."""

import inspect as stdlib_inspect
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import NODEFAULT, inspect

from engines.api import End, File, Game, Start
from orchestrator.authoring.transcript import format_json
from orchestrator.model.params import get_display_value

_SCALAR_NAMES = {
    inspect.AnyType: "any value",
    inspect.BoolType: "true or false",
    inspect.FloatType: "number",
    inspect.IntType: "integer",
    inspect.NoneType: "null",
    inspect.StrType: "string",
}
_BOUND_SYMBOLS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<", "min_length": "≥", "max_length": "≤"}


def render_protocol_reference(game: Game[Any], level: int = 1) -> str:
    """Return the reference, with `level` as the level of its top heading."""
    heading = "#" * level
    parts = [f"{heading} {game.title}", f"The game `{game.name}`, version {game.version}."]
    params = _get_type_info(game.params)
    parts += [f"{heading}# Params", _get_docstring(params), _render_params(params.fields)]
    messages = []
    for role in game.roles:
        direction = "lower" if role.lower_is_better else "higher"
        parts += [f"{heading}# Role `{role.name}`", f"A {direction} score is better."]
        parts += [f"{heading}## → `start`", *_render_start(role.start)]
        for question in role.questions:
            request, reply = _get_type_info(question.request), _get_type_info(question.reply)
            parts += [
                f"{heading}## → `{request.tag}`",
                _get_docstring(request),
                _render_fields(request.fields),
            ]
            parts += [
                f"← Reply (`{reply.cls.__name__}`). {_get_docstring(reply)}",
                _render_fields(reply.fields, mark_optional=True),
            ]
            messages += [request, reply]
        parts += [
            f"{heading}## → `end`",
            _get_docstring(_get_type_info(role.end)),
            _render_fields(_get_type_info(role.end).fields),
        ]
        parts += [] if role.end is End else ["It takes no reply."]
        messages += [_get_type_info(role.start), _get_type_info(role.end)]
    fields = [field for record in [params, *messages] for field in record.fields]
    nested = {record.cls: record for field in fields for record in _find_record_types(field.type)}
    for record in (record for record in nested.values() if record.cls is not File):
        parts += [
            f"{heading}# `{record.cls.__name__}`",
            _get_docstring(record),
            _describe_encoding(record),
        ]
        parts.append(_render_fields(record.fields, mark_optional=_can_omit_fields(record)))
    return "\n\n".join(part.strip() for part in parts if part) + "\n"


def _find_record_types(type_info: Any, enclosing_types: tuple[type, ...] = ()) -> Iterator[Any]:
    """Yield every record type in `type_info`, including itself."""
    if hasattr(type_info, "fields"):
        if type_info.cls not in enclosing_types:
            yield type_info
            for field in type_info.fields:
                yield from _find_record_types(field.type, (*enclosing_types, type_info.cls))
        return
    child_types = [getattr(type_info, name, None) for name in ("type", "item_type", "value_type")]
    for part in (
        *child_types,
        *getattr(type_info, "types", ()),
        *getattr(type_info, "item_types", ()),
    ):
        if part is not None:
            yield from _find_record_types(part, enclosing_types)


def _get_type_info(cls: type) -> Any:
    return inspect.type_info(cls)


def _get_docstring(record: Any) -> str:
    return stdlib_inspect.cleandoc(record.cls.__doc__ or "")


def _render_start(start_type: type[Start]) -> list[str]:
    game_fields = [
        field
        for field in _get_type_info(start_type).fields
        if field.name not in Start.__struct_fields__
    ]
    introduction = "These are in addition to" if game_fields else "It has only"
    docstring = "" if start_type is Start else _get_docstring(_get_type_info(start_type))
    return [
        f"{docstring} {introduction} the fields of every `start`. Reply `{{}}`.",
        _render_fields(game_fields),
    ]


def _describe_encoding(record: Any) -> str:
    tag = getattr(record, "tag", None)
    if getattr(record, "array_like", False) or isinstance(record, inspect.NamedTupleType):
        return (
            f"A list of {'' if tag is None else f'`{format_json(tag)}` and then '}these, in order."
        )
    return "" if tag is None else f"Its `{record.tag_field}` is `{format_json(tag)}`."


def _can_omit_fields(record: Any) -> bool:
    return not issubclass(record.cls, msgspec.Struct) or record.cls.__struct_config__.omit_defaults


def _render_params(fields: Sequence[inspect.Field]) -> str:
    rows = []
    for field in fields:
        default = field.default if field.default_factory is NODEFAULT else field.default_factory()
        default = get_display_value(default)
        default_text = "required" if field.required else f"`{format_json(default)}`"
        rows.append(
            [
                f"`{field.encode_name}`",
                _describe_type(field.type),
                default_text,
                _get_description(field.type),
            ]
        )
    return _render_table(["Param", "Type", "Default", "Meaning"], rows) or "None."


def _render_fields(fields: Sequence[inspect.Field], mark_optional: bool = False) -> str:
    rows = [
        [
            f"`{field.encode_name}`"
            + (" (optional)" if mark_optional and not field.required else ""),
            _describe_type(field.type),
            _get_description(field.type),
        ]
        for field in fields
    ]
    return _render_table(["Field", "Type", "Meaning"], rows)


def _render_table(header: list[str], rows: list[list[str]]) -> str:
    cells = [
        [" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in [header, *rows]
    ]
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if rows else ""


def _get_description(type_info: Any) -> str:
    if isinstance(type_info, inspect.Metadata):
        description = (type_info.extra_json_schema or {}).get("description")
        return description or _get_description(type_info.type)
    if getattr(type_info, "cls", None) is File:
        return "Players are not sent it."
    return next(filter(None, map(_get_description, getattr(type_info, "types", ()))), "")


def _describe_type(type_info: Any) -> str:
    match type_info:
        case inspect.Metadata():
            return _describe_type(type_info.type)
        case inspect.UnionType():
            return " or ".join(
                f"({text})" if " of " in text else text
                for text in map(_describe_type, type_info.types)
            )
        case inspect.LiteralType():
            return " or ".join(f"`{format_json(value)}`" for value in type_info.values)
        case inspect.EnumType():
            return " or ".join(f"`{format_json(member)}`" for member in type_info.cls)
        case inspect.TupleType():
            return f"[{', '.join(map(_describe_type, type_info.item_types))}]"
        case inspect.CollectionType():
            return (
                f"list{_describe_bounds(type_info)} of {_describe_nested_type(type_info.item_type)}"
            )
        case inspect.DictType():
            key_text = _describe_nested_type(type_info.key_type)
            return f"object from {key_text} to {_describe_nested_type(type_info.value_type)}"
        case _ if hasattr(type_info, "fields"):
            return "instance file" if type_info.cls is File else f"`{type_info.cls.__name__}`"
    name = type(type_info).__name__.removesuffix("Type").lower()
    return _SCALAR_NAMES.get(type(type_info), f"{name} as a string") + _describe_bounds(type_info)


def _describe_nested_type(type_info: Any) -> str:
    text = _describe_type(type_info)
    return f"({text})" if " or " in text and not text.startswith("[") else text


def _describe_bounds(type_info: Any) -> str:
    bounds = {
        name: bound
        for name in _BOUND_SYMBOLS
        if (bound := getattr(type_info, name, None)) is not None
    }
    if bounds.keys() == {"ge", "le"}:
        return f" {bounds['ge']} to {bounds['le']}"
    text = " and ".join(f"{_BOUND_SYMBOLS[name]} {bound}" for name, bound in bounds.items())
    return text and (f" (length {text})" if hasattr(type_info, "min_length") else f" {text}")
