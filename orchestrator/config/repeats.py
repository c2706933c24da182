"""Parse a tournament's `repeats` and `max_games`."""

from typing import Annotated

from msgspec import Meta

from orchestrator.config.yaml_converter import convert_node
from orchestrator.config.yaml_parser import YamlNode

DEFAULT_REPEATS = 20

_PositiveInt = Annotated[int, Meta(ge=1)]


def parse_repeats(node: YamlNode | None) -> int | None:
    """Return the number of deals, or None for `auto`."""
    if node is None:
        return DEFAULT_REPEATS
    if isinstance(node.value, str) and (text := node.value.strip().lower()).isalpha():
        if text == "auto":
            return None
        raise node.create_error(f"repeats takes a whole number from 1 or auto, not {node.value!r}")
    repeats: int = convert_node(node, _PositiveInt, "repeats")
    return repeats


def parse_max_games(node: YamlNode | None, repeats: int | None) -> int | None:
    if node is None:
        return None
    if repeats is not None:
        raise node.create_error(f"max_games requires `repeats: auto`, but repeats is {repeats}")
    max_games: int = convert_node(node, _PositiveInt, "max_games")
    return max_games
