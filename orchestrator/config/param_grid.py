"""Expand a tournament's `params` into the points of its grid."""

import glob
import math
import os
from itertools import product
from pathlib import Path
from typing import Any

from more_itertools import map_reduce
from msgspec import Struct

from engines.api import File, Game
from orchestrator.config.param_parser import normalize_params, read_instance_file
from orchestrator.config.yaml_converter import convert_node, get_mapping
from orchestrator.config.yaml_parser import YamlNode
from orchestrator.model.hashing import hash_value
from orchestrator.model.params import get_display_params, get_field_types

MAX_GRID_POINTS = 10_000


class GridPoint(Struct, frozen=True):
    """One combination of param values."""

    params: dict[str, Any]  # normalized, as in `GameSetup.params`
    axes: dict[str, Any]  # display values of the params that the file sets, or else of all


def expand_grid(
    game: Game[Any], node: YamlNode, base_directory: Path
) -> tuple[list[GridPoint], list[Path]]:
    """Return the distinct grid points in file order, and the paths of their instance files."""
    files_by_path: dict[Path, File] = {}
    # `File.name` enters game ids, so it gets a directory only if points would be ambiguous.
    points = _list_points(game, node, base_directory, files_by_path)
    if points is None:
        _qualify_file_names(files_by_path)
        points = _list_points(game, node, base_directory, files_by_path)
    if points is None:
        raise node.create_error("two grid points with different params have the same name")
    return points, list(files_by_path)


def _qualify_file_names(files_by_path: dict[Path, File]) -> None:
    """Rename different files with one base name to their paths under their common directory."""
    for paths in map_reduce(files_by_path, lambda path: path.name).values():
        if len({files_by_path[path].text for path in paths}) > 1:
            common_directory = os.path.commonpath([os.path.normpath(path) for path in paths])
            for path in paths:
                name = os.path.relpath(path, common_directory)
                files_by_path[path] = File(name, files_by_path[path].text)


def _list_points(
    game: Game[Any], node: YamlNode, base_directory: Path, files_by_path: dict[Path, File]
) -> list[GridPoint] | None:
    """Return None if two points differ only in the text of instance files with equal names."""
    field_types = get_field_types(game.params)
    grids = []
    for grid in _list_nonempty_items(node, "params"):
        entries = get_mapping(grid, f"the params of {game.name}", list(field_types))
        values_by_key = {
            key: _load_instance_files(entry, key, base_directory, files_by_path)
            if field_types[key] is File
            else [
                _parse_value(item, key, field_types[key])
                for item in _list_nonempty_items(entry, key)
            ]
            for key, entry in entries.items()
        }
        grids.append((grid.location, values_by_key))
    if (
        sum(math.prod(map(len, values_by_key.values())) for _, values_by_key in grids)
        > MAX_GRID_POINTS
    ):
        raise node.create_error(f"params span more than the limit of {MAX_GRID_POINTS:,} points")

    axis_keys = (
        dict.fromkeys(key for _, values_by_key in grids for key in values_by_key) or field_types
    )
    points: dict[str, GridPoint] = {}
    for location, values_by_key in grids:
        for values in product(*values_by_key.values()):
            params = normalize_params(game, dict(zip(values_by_key, values, strict=True)), location)
            display_params = get_display_params(game, params)
            point = GridPoint(params, {key: display_params[key] for key in axis_keys})
            if points.setdefault(hash_value(display_params), point).params != params:
                return None
    return list(points.values())


def _list_nonempty_items(node: YamlNode, label: str) -> list[YamlNode]:
    if not node.list_items():
        raise node.create_error(f"{label} is an empty list, so the grid has no points")
    return node.list_items()


def _unwrap_node(node: YamlNode, key: str) -> YamlNode | None:
    """Return the value of the single-entry mapping `{key: value}`, or None for another node."""
    return node.value[key] if isinstance(node.value, dict) and list(node.value) == [key] else None


def _parse_value(node: YamlNode, key: str, field_type: Any) -> Any:
    if wrapped_node := _unwrap_node(node, "value"):
        return convert_node(wrapped_node, field_type, key)
    value = convert_node(node, field_type, key)
    if isinstance(node.value, str) and isinstance(value, list | tuple | set | frozenset):
        raise node.create_error(
            f"{key} takes a list, but a bare list spans a grid; write {{value: [...]}}"
        )
    return value


def _load_instance_files(
    node: YamlNode, key: str, base_directory: Path, files_by_path: dict[Path, File]
) -> list[File]:
    instance_files = []
    for item in _list_nonempty_items(node, key):
        if isinstance(item.value, dict):
            paths = _expand_file_pattern(
                get_mapping(item, key, ["files"]).get("files", item), base_directory
            )
        else:
            paths = [base_directory / Path(convert_node(item, str, key)).expanduser()]
        for path in paths:
            if path not in files_by_path:
                files_by_path[path] = read_instance_file(path, item)
            instance_files.append(files_by_path[path])
    return instance_files


def _expand_file_pattern(node: YamlNode, base_directory: Path) -> list[Path]:
    pattern = str(Path(convert_node(node, str, "files")).expanduser())
    # Unlike Path.glob, this skips hidden files such as .DS_Store and takes absolute patterns.
    names = glob.glob(pattern, root_dir=base_directory, recursive=True)  # noqa: PTH207
    if paths := [
        base_directory / name for name in sorted(names) if (base_directory / name).is_file()
    ]:
        return paths
    raise node.create_error(f"no file matches {base_directory / pattern}")
