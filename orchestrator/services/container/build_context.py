"""Describes this installation as the files from which the Dockerfile builds its equivalent."""

import importlib.util
import os
import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from engines.catalog import ENTRY_POINT_GROUP

_DISTRIBUTION = "tourney-runner"
_PACKAGES = ["engines", "orchestrator", "sandbox"]
_LIBRARY_EXTRAS = ["openspiel", "pettingzoo"]
_EXTRA_PATTERN = re.compile(r"""\bextra\s*==\s*['"]([^'"]+)""")


def _parse_name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0].lower().replace("_", "-")


def _find_version(requirement: str) -> str | None:
    try:
        return metadata.version(_parse_name(requirement))
    except metadata.PackageNotFoundError:
        return None


def _list_requirements(distribution: str, extras: Iterable[str] = ()) -> list[str]:
    """List the unconditional requirements of `distribution`, and those of its `extras`."""
    requirements, extras = [], set(extras)
    for line in metadata.requires(distribution) or []:
        if not (match := _EXTRA_PATTERN.search(line)):
            requirements.append(line)
        elif match[1] in extras:
            requirements.append(line.partition(";")[0])
    return requirements


def _list_constraints(libraries: list[str], excluded_requirements: list[str]) -> list[str]:
    """Pin `libraries` and their direct dependencies to the host's versions.

    They implement a library game's rules, so the host's `verify` rejects any other version.
    """
    names = set(map(_parse_name, libraries))
    for library in libraries:
        extras = re.split(r"\s*,\s*", library.partition("[")[2].partition("]")[0])
        names.update(map(_parse_name, _list_requirements(_parse_name(library), extras)))
    names.difference_update(map(_parse_name, excluded_requirements))
    return [f"{name}=={version}" for name in sorted(names) if (version := _find_version(name))]


def _read_package(name: str, directory: Path) -> dict[str, bytes]:
    """Read the package `name` at `directory`, by path in the build context."""
    paths = [
        Path(parent, file_name)
        for parent, _, file_names in os.walk(directory, followlinks=True)
        for file_name in file_names
        if not file_name.endswith(".pyc")
    ]
    return {f"source/{name}/{path.relative_to(directory)}": path.read_bytes() for path in paths}


def _read_installed_games(entry_points: metadata.EntryPoints) -> dict[str, bytes]:
    """Read the games' top-level packages, and declare them in one distribution."""
    lines = [f"[{ENTRY_POINT_GROUP}]", *sorted(f"{e.name} = {e.value}" for e in entry_points)]
    files = {"source/tourney_games-0.dist-info/entry_points.txt": "\n".join(lines).encode()}
    files["source/tourney_games-0.dist-info/METADATA"] = b"Name: tourney-games\nVersion: 0\n"
    for name in {entry_point.module.partition(".")[0] for entry_point in entry_points}:
        spec = importlib.util.find_spec(name)
        for directory in (spec and spec.submodule_search_locations) or []:
            files |= _read_package(name, Path(directory))
    return files


def read_context_files() -> dict[str, bytes]:
    """Return the build context, with the library extras and the games that the host has."""
    own_requirements = _list_requirements(_DISTRIBUTION)
    libraries = [
        line
        for line in _list_requirements(_DISTRIBUTION, _LIBRARY_EXTRAS)
        if line not in own_requirements and _find_version(line)
    ]
    games = metadata.entry_points(group=ENTRY_POINT_GROUP)
    game_requirements = {
        line
        for game in games
        for line in (_list_requirements(game.dist.name) if game.dist else [])
        if _parse_name(line) != _DISTRIBUTION
    }
    requirements = [*own_requirements, *libraries, *sorted(game_requirements)]
    files = {
        "Dockerfile": Path(__file__).with_name("Dockerfile").read_bytes(),
        "requirements.txt": "\n".join(requirements).encode(),
        "constraints.txt": "\n".join(_list_constraints(libraries, own_requirements)).encode(),
    }
    for package in _PACKAGES:
        files |= _read_package(package, Path(__file__).parents[3] / package)
    return files | _read_installed_games(games)
