"""Infer the first draft of a simulator's glue from its source text, without running it."""

import ast
import os
import posixpath
import re
from collections import Counter
from pathlib import Path

from msgspec import Struct

from engines.bridges.simulator.public_files import list_imported_files, parse_source
from orchestrator.errors import UserError

MAX_SIMULATOR_BYTES = 64 << 20
_PLAYERS_DIRECTORIES = ("players", "teams", "agents", "bots", "strategies", "submissions")
_SKIPPED_DIRECTORIES = {"__pycache__", "node_modules"}


class SimulatorAnalysis(Struct, frozen=True):
    files: dict[str, bytes]  # by path in the tree; without players
    players_directory: str
    submissions: dict[str, dict[str, bytes]]  # the files of each player, by group
    base_class: str
    functions: list[str]
    returns: list[str]
    public: list[str]


def analyze_simulator(root: Path, excluded_directory: Path) -> SimulatorAnalysis:
    files = _read_tree(root, excluded_directory)
    if not any(path.endswith(".py") for path in files):
        raise UserError(f"{root} contains no Python file; expected the simulator's root directory")
    directories = {path.partition("/")[0] for path in files if "/" in path}
    directory = next((name for name in _PLAYERS_DIRECTORIES if name in directories), "players")
    player_files = {path: data for path, data in files.items() if path.startswith(f"{directory}/")}
    trees = {path: parse_source(data) for path, data in files.items() if path.endswith(".py")}
    base_class = _find_base_class(trees, directory)
    base_path = base_class.partition(":")[0].replace(".", "/") + ".py"
    shared_paths = {base_path, f"{directory}/__init__.py"} & player_files.keys()
    player_files = {path: data for path, data in player_files.items() if path not in shared_paths}
    # A stock player, which has no group number, belongs to the simulator if a group imports it.
    stock_paths = {
        imported
        for path in player_files.keys() & trees.keys()
        for imported in list_imported_files(path, files[path], player_files)
        if re.fullmatch(rf"{directory}/[^/\d]+", imported)
    }
    simulator_files = {
        path: data
        for path, data in files.items()
        if path in stock_paths or path not in player_files
    }
    if (byte_count := sum(map(len, simulator_files.values()))) > MAX_SIMULATOR_BYTES:
        raise UserError(
            f"{root} has {byte_count >> 20} MB outside {directory}/; "
            f"expected at most {MAX_SIMULATOR_BYTES >> 20} MB. Remove logs and results"
        )
    submissions = _split_submissions(player_files, directory)
    # Scripts and tests import more than a player needs, so start from the main files alone.
    main_paths = [
        path
        for path in player_files.keys() & trees.keys()
        if path.count("/") == 1 or posixpath.basename(path) == "player.py"
    ]
    imported = _list_transitive_imports([*main_paths, *{base_path} & files.keys()], files)
    return SimulatorAnalysis(
        simulator_files,
        directory,
        submissions,
        base_class,
        [] if base_class else _find_functions([trees[path] for path in sorted(main_paths)]),
        _find_return_types(trees, base_class, simulator_files),
        sorted(imported & simulator_files.keys()),
    )


def _read_tree(root: Path, excluded_directory: Path) -> dict[str, bytes]:
    """Read the regular files, except hidden ones and virtual environments."""
    files = {}
    for directory, subdirectories, names in os.walk(root):
        subdirectories[:] = [
            name
            for name in subdirectories
            if not (name.startswith(".") or name in _SKIPPED_DIRECTORIES)
            and not Path(directory, name, "pyvenv.cfg").exists()
            and Path(directory, name).resolve() != excluded_directory.resolve()
        ]
        for path in (Path(directory, name) for name in names if not name.startswith(".")):
            if path.is_file() and not path.is_symlink():
                files[path.relative_to(root).as_posix()] = path.read_bytes()
    return dict(sorted(files.items()))


def _list_transitive_imports(paths: list[str], files: dict[str, bytes]) -> set[str]:
    visited = set(paths)
    for path in (pending := list(paths)):
        new_paths = set(list_imported_files(path, files[path], files)) - visited
        visited |= new_paths
        pending += new_paths
    return visited


def _map_imported_names(tree: ast.Module) -> dict[str, str]:
    """Map each name that the module imports absolutely to "module:name"."""
    return {
        alias.asname or alias.name: f"{node.module}:{alias.name}"
        for node in tree.body
        if isinstance(node, ast.ImportFrom) and not node.level
        for alias in node.names
    }


def _find_base_class(trees: dict[str, ast.Module], directory: str) -> str:
    """Return the simulator's class that the most players extend, or else one named `Player`."""
    counts: Counter[str] = Counter()
    for path, tree in trees.items():
        imported = _map_imported_names(tree)
        for cls in (node for node in tree.body if isinstance(node, ast.ClassDef)):
            if path.startswith(f"{directory}/"):
                counts.update(imported.get(ast.unparse(base), "") for base in cls.bases)
    for name, _ in counts.most_common():
        if name.partition(":")[0].replace(".", "/") + ".py" in trees:
            return name
    return ""


def _find_functions(trees: list[ast.Module]) -> list[str]:
    """List the functions that most of the players' files define."""
    counts = Counter(
        node.name for tree in trees for node in tree.body if isinstance(node, ast.FunctionDef)
    )
    return [name for name, count in counts.items() if count > len(trees) * 2 / 3]


def _find_return_types(
    trees: dict[str, ast.Module], base_class: str, simulator_files: dict[str, bytes]
) -> list[str]:
    """List the simulator's classes in the return annotations of the base class."""
    if not base_class:
        return []
    module, _, class_name = base_class.partition(":")
    tree = trees[module.replace(".", "/") + ".py"]
    classes = {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
    known_names = _map_imported_names(tree) | {name: f"{module}:{name}" for name in classes}
    annotations = [
        ast.unparse(node.returns)
        for node in getattr(classes.get(class_name), "body", ())
        if isinstance(node, ast.FunctionDef) and node.returns
    ]
    return_types = []
    for name in dict.fromkeys(re.findall(r"\w+", " ".join(annotations))):
        module, _, original_name = known_names.get(name, "").partition(":")
        source = simulator_files.get(module.replace(".", "/") + ".py", b"")
        if re.search(rf"^class {original_name}\b".encode(), source, re.MULTILINE):
            return_types.append(known_names[name])
    return return_types


def _split_submissions(files: dict[str, bytes], directory: str) -> dict[str, dict[str, bytes]]:
    """Make a submission of each entry of `directory`. A module gets the entries that it imports."""
    relative_files = {path.removeprefix(f"{directory}/"): data for path, data in files.items()}
    submissions: dict[str, dict[str, bytes]] = {}
    dependencies = set()
    for name in (name for name in relative_files if "/" not in name and name.endswith(".py")):
        imported = _list_transitive_imports([f"{directory}/{name}"], files)
        entries = {path.removeprefix(f"{directory}/").partition("/")[0] for path in imported}
        dependencies |= {entry for entry in entries if not entry.endswith(".py")}
        submissions[name.removesuffix(".py")] = {
            path: data for path, data in relative_files.items() if path.partition("/")[0] in entries
        }
    for path, data in relative_files.items():
        group, _, name = path.partition("/")
        if name and group not in dependencies:
            submissions.setdefault(group, {})[name] = data
    return {
        group: group_files
        for group, group_files in sorted(submissions.items())
        if any(name.endswith(".py") for name in group_files)
    }
