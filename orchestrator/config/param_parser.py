"""Parse params and limits from user input into the normalized form that game ids hash."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from engines.api import File, Game
from orchestrator.config.yaml_converter import convert_node
from orchestrator.config.yaml_parser import YamlNode, parse_yaml
from orchestrator.errors import UserError
from orchestrator.formatting import suggest_name
from orchestrator.model.params import get_field_types
from sandbox.limits import Limits

MAX_FILE_BYTES = 64 << 20


def parse_param_pairs(
    game: Game[Any], pairs: Sequence[str], base: Mapping[str, Any] = {}
) -> dict[str, Any]:
    """Return normalized params. KEY=VALUE `pairs` override `base`, which overrides the defaults."""
    values = dict(base)
    for key, node, field_type in _split_pairs(pairs, "-p", game.params):
        if field_type is File:
            values[key] = read_instance_file(Path(str(node.value)).expanduser(), node)
        else:
            values[key] = convert_node(node, field_type, key)
    return normalize_params(game, values, "-p")


def parse_limit_pairs(pairs: Sequence[str], base: Limits) -> Limits:
    return merge_limits(
        base, {key: node for key, node, _ in _split_pairs(pairs, "--limit", Limits)}
    )


def merge_limits(base: Limits, changes: Mapping[str, YamlNode]) -> Limits:
    field_types = get_field_types(Limits)
    values = {key: convert_node(node, field_types[key], key) for key, node in changes.items()}
    return msgspec.convert(msgspec.to_builtins(base) | values, Limits)


def normalize_params(game: Game[Any], values: Mapping[str, Any], location: str) -> dict[str, Any]:
    """Validate `values` and add the defaults. Equal params produce identical JSON values."""
    try:
        params = msgspec.convert(values, game.params)
        # A second conversion turns a float's default of 1 into 1.0.
        typed_values = {
            field.encode_name: msgspec.convert(getattr(params, field.name), field.type)
            for field in msgspec.structs.fields(params)
        }
        if game.library:
            game.seats(params)  # raises ValueError if the library rejects the params
    except (msgspec.ValidationError, ValueError) as error:
        reason = str(error).replace("Object missing required field", "give a value for")
        raise UserError(f"{location}: the params of {game.name}: {reason}") from None
    # A `File` skips the JSON round trip, so that all grid points share one copy of its text.
    return {
        key: msgspec.structs.asdict(value)
        if isinstance(value, File)
        else msgspec.json.decode(msgspec.json.encode(value, order="deterministic"))
        for key, value in typed_values.items()
    }


def read_instance_file(path: Path, node: YamlNode) -> File:
    """Read the instance file at `path`. Errors are reported at the location of `node`."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise node.create_error(
                f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB"
            )
        return File(path.name, path.read_text("utf-8-sig"))
    except OSError as error:
        raise node.create_error(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise node.create_error(f"{path} is not plain text; save it as UTF-8") from None


def _split_pairs(
    pairs: Sequence[str], option: str, struct_type: type[msgspec.Struct]
) -> Iterator[tuple[str, YamlNode, Any]]:
    field_types = get_field_types(struct_type)
    for pair in pairs:
        key, separator, value = (part.strip() for part in pair.partition("="))
        node = YamlNode(value, f"{option} {pair}")
        if not separator:
            raise node.create_error("write it as KEY=VALUE")
        if key not in field_types:
            raise node.create_error(f"unknown key {key!r}; {suggest_name(key, field_types)}")
        if value.startswith(("[", "{")) and field_types[key] not in (str, File):
            node = parse_yaml(value.encode(errors="replace"), node.location)
        yield key, node, field_types[key]
