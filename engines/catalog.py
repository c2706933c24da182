"""Loads a game by name or by path. Its directory is always imported as `engines.NAME`."""

import hashlib
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Collection, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from engines.api import File, Game, Library
from engines.simulator_tree import SIMULATOR_TREE, read_simulator_tree

ENTRY_POINT_GROUP = "tourney.games"
# Increment when the simulator bridge could give working players other moves or scores.
_SIMULATOR_BRIDGE_VERSION = 1
_LIBRARY_PREFIXES = ("openspiel:", "pettingzoo:")
_FRAMEWORK_MODULES = ("orchestrator.", "engines.catalog", "importlib", "_frozen_importlib")
_ENGINES_DIRECTORY = Path(__file__).resolve().parent
_NON_GAME_PACKAGES = {"bridges"}
_NON_RULE_NAMES = {"player", "submissions", "tests", "drawing.py", "conftest.py"}
# Version 1 of each shipped game denotes the source hash that the first release put in game ids.
_VERSION_1_RULES = {
    "gossip": "fb27fb07a5c8d443",
    "mapset": "64511ad16bb16fec",
    "skittles": "52d5024695db949e",
}


class GameLoadError(Exception):
    """A name or path does not refer to a valid game."""


def list_game_names() -> list[str]:
    """Return the sorted names of the built-in and the installed games."""
    return sorted({*list_built_in_games(), *_get_installed_packages()})


def list_built_in_games() -> list[str]:
    """Return the sorted names of the games in `engines/`."""
    packages = {path.parent.name for path in _ENGINES_DIRECTORY.glob("*/__init__.py")}
    return sorted(packages - _NON_GAME_PACKAGES)


def load(reference: str, base: Path = Path()) -> Game[Any]:
    """Load the built-in or installed game named `reference`, or else the one at `base / reference`.

    The path is the game's directory, or a parent that contains exactly one game, as created by
    `tourney new-game`. `LIBRARY:NAME` is a library game. The result has `name` and `directory` set.
    """
    name, directory = _resolve_reference(reference, base)
    name = name.replace("-", "_")
    module = _import_package(name, directory)
    game = getattr(module, "GAME", None)
    if not isinstance(game, Game):
        raise GameLoadError(f"{directory / '__init__.py'} does not define GAME = Game(...)")
    if game.library:
        _check_library_version(game.library)
    else:
        _check_play_function(game, module.__name__, directory)
    _check_file_params(game, directory)
    if (game.name, game.directory) != (name, directory):  # later loads return the same object
        game = vars(module)["GAME"] = msgspec.structs.replace(game, name=name, directory=directory)
    return game


def is_library_reference(reference: str) -> bool:
    return reference.startswith(_LIBRARY_PREFIXES)


def get_reference_name(reference: str) -> str:
    """Return the name that a game's name, path or `LIBRARY:NAME` implies, without loading it."""
    name = reference.partition(":")[2].strip() if is_library_reference(reference) else reference
    return Path(name).name.replace("-", "_")


def find_reference_name(reference: str, names: Collection[str]) -> str | None:
    """Return the member of `names` that `reference` denotes. PettingZoo's version is optional."""
    if (name := get_reference_name(reference)) in names:
        return name
    if not reference.startswith("pettingzoo:"):
        return None
    matches = [
        other for other in names if _omits_version(name, other) or _omits_version(other, name)
    ]
    return matches[0] if len(matches) == 1 else None


def _omits_version(short_name: str, full_name: str) -> bool:
    prefix, _, version = full_name.rpartition("_v")
    return prefix == short_name and version.isdigit()


def list_rule_files(directory: Path) -> list[Path]:
    """List the Python files that determine a game's results: no players, tests or drawing."""
    paths = [entry for entry in directory.iterdir() if entry.name not in _NON_RULE_NAMES]
    packages = [entry for entry in paths if (entry / "__init__.py").is_file()]
    paths += [path for package in packages for path in package.rglob("*.py")]
    return sorted(p for p in paths if p.suffix == ".py" and not p.name.startswith(("test_", ".")))


def read_game_sources(directory: Path) -> dict[str, bytes]:
    """Read the rules and the Python SDK, which other nodes and seats need, by relative path."""
    starters = directory / "player" / "starters"
    sdk_files = [path for path in directory.glob("player/**/*.py") if starters not in path.parents]
    paths = [*list_rule_files(directory), *sdk_files]
    sources = {str(path.relative_to(directory)): path.read_bytes() for path in paths}
    tree = read_simulator_tree(directory)
    return sources | {f"{SIMULATOR_TREE}/{path}": content for path, content in tree.items()}


def is_built_in(name: str) -> bool:
    return name in list_built_in_games()


def is_shipped(name: str) -> bool:
    """Return whether `name` is part of tourney, and not a game that staff added to `engines/`."""
    return name in _VERSION_1_RULES


def compute_rules_hash(game: Game[Any]) -> str:
    """Identify the rules in game ids: by `version` for a shipped game, otherwise by source."""
    if game.library:
        return f"version {game.version}, {game.library.game_id}, {game.library.version}"
    if not is_shipped(game.name):
        source_hash = hash_sources(list_rule_files(game.directory))
        if tree := read_simulator_tree(game.directory):
            tree = {path: content.replace(b"\r\n", b"\n") for path, content in tree.items()}
            tree_hash = hashlib.sha256(msgspec.msgpack.encode(tree)).hexdigest()[:16]
            return f"{source_hash}, simulator {tree_hash}, bridge {_SIMULATOR_BRIDGE_VERSION}"
        return source_hash
    return _VERSION_1_RULES[game.name] if game.version == 1 else f"version {game.version}"


def hash_sources(paths: Iterable[Path]) -> str:
    """Hash the text of the files at `paths`, independently of their line endings."""
    digest = hashlib.sha256()
    for path in paths:
        digest.update(hashlib.sha256(path.read_text("utf-8", "replace").encode()).digest())
    return digest.hexdigest()[:16]


def format_game_traceback(error: BaseException) -> str:
    """Format the traceback of `error`, starting at the first frame in the game's code."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals.get("__name__", "").startswith(_FRAMEWORK_MODULES):
        trace = trace.tb_next
    return "".join(traceback.format_exception(type(error), error, trace)).rstrip()


def _get_installed_packages() -> dict[str, str]:
    """Map the name of each installed game to its package."""
    from importlib.metadata import entry_points  # slow to import, and built-in games don't need it

    return {entry.name: entry.module for entry in entry_points(group=ENTRY_POINT_GROUP)}


def _resolve_reference(reference: str, base: Path) -> tuple[str, Path]:
    """Return the name and the directory of the game that `reference` denotes."""
    if is_built_in(reference):
        return reference, _ENGINES_DIRECTORY / reference
    if is_library_reference(reference):
        directory = _write_library_directory(reference)
        return directory.name, directory
    if package := _get_installed_packages().get(reference):
        spec = importlib.util.find_spec(package)
        if spec is None or spec.origin is None:
            raise GameLoadError(
                f"the installed game {reference} names a missing package, {package}"
            )
        return reference, Path(spec.origin).parent
    directory = (base / Path(reference).expanduser()).resolve()
    if not (directory / "__init__.py").is_file():
        golden_files = list(directory.glob("*/golden.txt"))
        if len(golden_files) == 1:
            directory = golden_files[0].parent
    if not (directory / "__init__.py").is_file():
        raise GameLoadError(
            f"{reference!r} is neither a game ({', '.join(list_game_names())}, "
            "openspiel:NAME, pettingzoo:NAME) "
            "nor a game directory, which contains an __init__.py"
        )
    return directory.name, directory


def _write_library_directory(reference: str) -> Path:
    from engines.bridges.libraries import loader

    try:
        return loader.write_game_directory(reference)
    except loader.UnsupportedGameError as error:
        raise GameLoadError(str(error)) from None


def _check_library_version(library: Library) -> None:
    """Reject a node with another version of `library` than the one that declared the game."""
    from engines.bridges.libraries import loader

    try:
        actual = loader.get_installed_version(library.name, library.game_id)
    except loader.UnsupportedGameError as error:
        raise GameLoadError(str(error)) from None
    if actual != library.version:
        raise GameLoadError(
            f"library mismatch: expected {library.version}, got {actual}. "
            "Install the same versions on every node."
        )


def _import_package(name: str, directory: Path) -> ModuleType:
    """Import `directory` as `engines.NAME`, replacing a game of that name from another path."""
    package = f"engines.{name}"
    if not f"_{name}".isidentifier():  # OpenSpiel has a game named 2048
        raise GameLoadError(
            f"{directory}: a game directory's name must consist of letters, digits and underscores"
        )
    built_in_path = _ENGINES_DIRECTORY / name
    if directory == built_in_path:
        return importlib.import_module(package)
    if (built_in_path / "__init__.py").exists() or built_in_path.with_suffix(".py").exists():
        raise GameLoadError(f"{directory}: the name {name} is taken; rename the directory")
    if package in sys.modules and list(sys.modules[package].__path__) == [str(directory)]:
        return sys.modules[package]
    for module_name in [key for key in sys.modules if f"{key}.".startswith(f"{package}.")]:
        del sys.modules[module_name]
    spec = importlib.util.spec_from_file_location(package, directory / "__init__.py")
    assert spec and spec.loader
    module = sys.modules[package] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        del sys.modules[package]
        raise GameLoadError(
            f"{directory} cannot be imported:\n{format_game_traceback(error)}"
        ) from None
    return module


def _check_play_function(game: Game[Any], package: str, directory: Path) -> None:
    """Reject rules outside `package`, which would be neither hashed nor sent to other nodes."""
    if not f"{getattr(game.play, '__module__', '')}.".startswith(f"{package}."):
        raise GameLoadError(
            f"{directory / '__init__.py'}: `play` must be defined in this directory; "
            "import it relatively, as in `from .rules import play`"
        )


def _check_file_params(game: Game[Any], directory: Path) -> None:
    """Reject a `File` nested in another type: only plain `File` params are hidden from seats."""
    is_struct = isinstance(game.params, type) and issubclass(game.params, msgspec.Struct)
    for field in msgspec.structs.fields(game.params) if is_struct else ():
        if field.type is not File and "File" in msgspec.json.schema_components([field.type])[1]:
            raise GameLoadError(
                f"{directory}: declare the param {field.name} as plain `File`, "
                "or players would be sent it"
            )
