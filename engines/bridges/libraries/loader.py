"""Writes a library game as a game directory in the cache, which then loads like any other."""

import difflib
import hashlib
import os
from functools import cache
from pathlib import Path
from typing import Any

from engines.api import Library
from engines.bridges.libraries.declaration import SEAT_TYPES
from engines.bridges.libraries.episode import GameDescription, UnsupportedGameError
from engines.bridges.libraries.rules import import_bridge

__all__ = [
    "UnsupportedGameError",
    "get_installed_version",
    "read_seat_sources",
    "write_game_directory",
]

_DISTRIBUTIONS = {"openspiel": "open_spiel", "pettingzoo": "pettingzoo"}
# The distributions that implement a PettingZoo environment's rules, by a part of its id.
_RULE_DISTRIBUTIONS = {
    "chess": ["chess"],
    "hanabi": ["open_spiel", "shimmy"],
    "holdem": ["rlcard"],
    "zombies": ["pygame-ce"],
}
_DIRECTORY = Path(__file__).parent
_SEAT_MODULES = ("__init__.py", "declaration.py", "messages.py", "player.py")
_DECLARATION_SOURCE = """\
from engines.api import Library
from engines.bridges.libraries.declaration import declare_game

GAME = declare_game({library!r}, {title!r}, {{{param_specs}}}, {brief!r})
"""


def write_game_directory(reference: str) -> Path:
    """Return the directory of `LIBRARY:NAME`. Raise `UnsupportedGameError` with the reason."""
    import platformdirs

    library_name, _, name = reference.partition(":")
    description = _describe_game(library_name, name := name.strip().replace("-", "_"))
    version = get_installed_version(library_name, description.library_id)
    declaration = _DECLARATION_SOURCE.format(
        library=Library(library_name, description.library_id, version),
        title=description.title,
        brief=description.brief,
        param_specs=", ".join(_format_param(*item) for item in description.param_specs.items()),
    )
    sdk_class = SEAT_TYPES[library_name][1]
    starter = _DIRECTORY / "starters" / library_name / "player.py"
    files = {
        "__init__.py": declaration,
        "player/__init__.py": f"from {__package__}.player import Action, {sdk_class}\n",
        "player/starters/python/player.py": starter.read_text("utf-8"),
    }
    digest = hashlib.sha256(repr(files).encode()).hexdigest()[:16]
    directory = platformdirs.user_cache_path("tourney") / "games" / digest / name
    directory.parents[2].mkdir(0o700, parents=True, exist_ok=True)
    for relative_path, text in files.items():
        _write_file(directory / relative_path, text)
    return directory.resolve()


def get_installed_version(library_name: str, library_id: str) -> str:
    """Identify the installed distributions that implement the rules of `library_id`."""
    from importlib import metadata

    names = [_DISTRIBUTIONS[library_name]]
    if library_name == "pettingzoo":
        for part, distributions in _RULE_DISTRIBUTIONS.items():
            names += distributions if part in library_id else []
    try:
        return ", ".join(f"{name} {metadata.version(name)}" for name in names)
    except metadata.PackageNotFoundError as error:
        raise _create_missing_extra_error(library_name, error) from None


@cache
def read_seat_sources() -> dict[str, bytes]:
    """Return the modules that a seat of a library game imports, by path in a sandbox instance."""
    paths = [_DIRECTORY.parent / "__init__.py", *(_DIRECTORY / name for name in _SEAT_MODULES)]
    return {str(path.relative_to(_DIRECTORY.parents[2])): path.read_bytes() for path in paths}


def _describe_game(library_name: str, name: str) -> GameDescription:
    try:
        bridge = import_bridge(library_name)
        if name not in (names := bridge.list_game_names()):
            matches = difflib.get_close_matches(name.lower(), names, n=1)
            hint = f"did you mean {matches[0]}?" if matches else f"it has {', '.join(names)}"
            raise UnsupportedGameError(f"{library_name} has no game {name!r}; {hint}")
        try:
            description: GameDescription = bridge.describe_game(name)
        except UnsupportedGameError as error:
            raise UnsupportedGameError(f"{library_name}:{name} is not supported: {error}") from None
    except ImportError as error:
        raise _create_missing_extra_error(library_name, error) from None
    return description


def _create_missing_extra_error(library_name: str, error: ImportError) -> UnsupportedGameError:
    return UnsupportedGameError(
        f"{library_name} games need the extra `{library_name}` ({error}). In the tourney "
        f"directory, run: pip install '.[{library_name}]'"
    )


def _format_param(key: str, spec: tuple[type, Any]) -> str:
    value_type, default = spec
    return f"{key!r}: ({value_type.__name__}{' | None' if default is None else ''}, {default!r})"


def _write_file(path: Path, text: str) -> None:
    """Write `text` atomically, unless `path` has it: other processes may load the same game."""
    if not path.is_file() or path.read_bytes() != text.encode():
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = path.with_name(f".{os.urandom(8).hex()}")
        temporary_path.write_bytes(text.encode())
        temporary_path.replace(path)
