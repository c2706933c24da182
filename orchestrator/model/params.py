"""Field types and display form of a game's params."""

from collections.abc import Mapping
from typing import Any

import msgspec

from engines.api import File, Game


def get_field_types(struct_type: type[msgspec.Struct]) -> dict[str, Any]:
    """Return the type of each field of `struct_type`, by its encoded name."""
    return {field.encode_name: field.type for field in msgspec.structs.fields(struct_type)}


def get_display_value(value: Any) -> Any:
    """Return the name of a `File`, whose text may be large or secret, or else `value` itself."""
    return value.name if isinstance(value, File) else value


def get_display_params(game: Game[Any], params: Mapping[str, Any]) -> dict[str, Any]:
    """Apply `get_display_value` to normalized `params`, in which a `File` is a JSON object."""
    field_types = get_field_types(game.params)
    return {
        key: get_display_value(File(**value) if field_types.get(key) is File else value)
        for key, value in params.items()
    }


def format_param_value(value: Any) -> str:
    """Format a JSON value for a configuration name or a table cell. Strings get no quotes."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
