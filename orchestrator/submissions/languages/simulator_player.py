"""Finds the player of a simulator's game, and lays it out inside the simulator's public files."""

import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

import engines
from engines.bridges.simulator import Simulator
from engines.bridges.simulator.game import ROLE
from engines.bridges.simulator.seat_modules import PRELOAD_DIRECTORY
from orchestrator.errors import InvalidSubmissionError
from orchestrator.submissions.build_spec import BuildSpec, Candidate, Files, LaunchSpec
from orchestrator.submissions.languages.python import list_aliases, list_external_imports
from orchestrator.submissions.languages.python_modules import ModuleIndex, PythonClass
from orchestrator.submissions.selection import format_names

SEAT_MODULE = "engines.bridges.simulator.seat"
_BRIDGE_PACKAGE = "engines/bridges/simulator"
_DEFAULT_DIRECTORY = "submission"
_MAIN_FILE_NAMES = ("player.py", "__init__.py")
_MAIN_FILE_WEIGHT = 100
_PLAYER_NAME_PATTERN = re.compile(r"Player_?\d*")


def read_seat_files(preloaded_files: Files) -> Files:
    """Return the trusted modules of a seat: the bridge's, and `preloaded_files`, but no glue."""
    directory = f"{_BRIDGE_PACKAGE}/{PRELOAD_DIRECTORY}"
    return _read_bridge_files() | {f"{directory}/{p}": data for p, data in preloaded_files.items()}


@cache
def _read_bridge_files() -> Files:
    root, package = Path(engines.__file__).parents[1], _BRIDGE_PACKAGE
    files = {f"{name}/__init__.py": b"" for name in ("engines", "engines/bridges", package)}
    paths = [f"{package}/{name}.py" for name in ("names", "seat", "seat_modules", "seat_values")]
    return files | {path: (root / path).read_bytes() for path in paths}


class SimulatorSources:
    def __init__(self, simulator: Simulator, files: Files) -> None:
        self.simulator, self.files = simulator, files
        self.public_files = simulator.read_public_files()
        self.directory = self._select_directory()
        self.paths = {  # the path in the submission, by path in the tree
            path: name
            for name in files
            if simulator.is_in_players_directory(path := posixpath.join(self.directory, name))
            and path not in self.public_files
        }
        self.tree = {path: files[name] for path, name in self.paths.items()} | self.public_files

    def find_candidates(self) -> list[Candidate]:
        simulator = self.simulator
        candidates = list(self._find_modules() if simulator.functions else self._find_classes())
        if not candidates:
            if simulator.functions:
                expected = f"file that defines {' and '.join(simulator.functions)}"
            elif simulator.base_class:
                expected = f"class that extends {simulator.base_class.replace(':', '.')}"
            else:
                expected = f"class that defines {' or '.join(simulator.methods)}"
            raise InvalidSubmissionError(
                f"found no Python {expected}. Files:{format_names(self.files, 10)}"
            )
        return candidates

    def create_build_spec(self, selected: dict[str, Candidate]) -> BuildSpec:
        candidate = selected[ROLE]
        path = posixpath.join(self.directory, candidate.file)
        module = path[:-3].removesuffix("/__init__").replace("/", ".")
        entry = f"{module}:{candidate.name.removeprefix(candidate.file).lstrip(':')}"
        entries = {path, *(name for name in self.public_files if name.endswith(".py"))}
        imports = list_external_imports(ModuleIndex(self.tree, set(), set()), entries)
        return BuildSpec(
            "python",
            {ROLE: LaunchSpec(entry=entry)},
            shlex.join(["cd", f"./{self.directory}"]),  # for the `build` of submission.yaml
            self.tree,
            imports=imports,
            replaces_files=True,
        )

    def _select_directory(self) -> str:
        """Return the directory of the tree at which the sources expect the submission's root.

        It is inferred from text such as `players.player_2.helper` or "players/player_2/weights".
        """
        players_directory = self.simulator.players_directory
        if any(map(self.simulator.is_in_players_directory, self.files)):
            return ""  # a copy of the simulator's repository
        root_names = {re.split("[/.]", name)[0] for name in self.files}
        separator = r"""(?:[./\\]{1,2}|["']\s?[,/]\s?["'])"""
        prefix = re.escape(posixpath.basename(players_directory))
        pattern = re.compile(
            rf"\b{prefix}{separator}([\w-]{{1,100}})(?:(?:{separator}| import )([\w-]{{1,100}}))?"
        )
        votes: Counter[str] = Counter()
        for name, content in sorted(self.files.items()):
            source = content.decode(errors="replace") if name.endswith(".py") else ""
            weight = _MAIN_FILE_WEIGHT if name in _MAIN_FILE_NAMES else 1
            for directory, child in pattern.findall(source):
                if f"{players_directory}/{directory}.py" in self.public_files:
                    continue
                if child in root_names:
                    # `players.player_3.player` may be another group's, imported by a script.
                    votes[f"{players_directory}/{directory}"] += weight * (1 + (child != "player"))
                elif directory in root_names:
                    votes[players_directory] += weight
                elif not child:
                    votes[f"{players_directory}/{directory}"] += weight
        return max(
            votes, key=votes.__getitem__, default=f"{players_directory}/{_DEFAULT_DIRECTORY}"
        )

    def _find_modules(self) -> Iterator[Candidate]:
        patterns = [
            re.compile(rf"^(?:def {name}\b|{name} *=|from .* import .*\b{name}\b)".encode(), re.M)
            for name in self.simulator.functions
        ]
        names = [
            name
            for name in sorted(self.paths.values())
            if name.endswith(".py")
            and all(pattern.search(self.files[name]) for pattern in patterns)
        ]
        defaults = _select_shallowest(names)
        defaults = [name for name in defaults if PurePosixPath(name).stem == "player"] or defaults
        for name in names:
            aliases = (PurePosixPath(name).stem, posixpath.basename(name))
            yield Candidate("python", name, name, (ROLE,), aliases, is_default=name in defaults)

    def _find_classes(self) -> Iterator[Candidate]:
        base_module, _, base_name = self.simulator.base_class.partition(":")
        # Without its module, the base class is known by name, like the class of an SDK.
        base_path = base_module.replace(".", "/")
        base_paths = f"{base_path}.py", f"{base_path}/__init__.py"
        files = {path: content for path, content in self.tree.items() if path not in base_paths}
        index = ModuleIndex(files, {base_name} - {""}, set(self.simulator.methods))
        # In a copy of the repository, each group's directory has its own default.
        paths_by_group: dict[str, list[str]] = {}
        for path in sorted(index.sources & self.paths.keys()):
            relative_path = posixpath.relpath(path, self.simulator.players_directory)
            group = "" if self.directory else posixpath.dirname(relative_path).partition("/")[0]
            paths_by_group.setdefault(group, []).append(path)
        for group, paths in paths_by_group.items():
            bindings = [
                (path, name, cls)
                for path in paths
                for name, cls in index.get_module(path).names.items()
                if isinstance(cls, PythonClass) and cls.traits and cls.file in self.paths
            ]
            is_stock = not group and len(paths_by_group) > 1
            defaults = [] if is_stock else _select_default_bindings(bindings)
            default_classes = [cls for _, _, cls in defaults]
            for path, name, cls in bindings:
                is_default = (path, name, cls) in defaults
                is_definition = (path, name) == (cls.file, cls.name)
                if is_default or (is_definition and cls not in default_classes):
                    file = self.paths[path]
                    aliases = list_aliases(file, name) + list_aliases(
                        self.paths[cls.file], cls.name
                    )
                    yield Candidate(
                        "python", file, f"{file}:{name}", (ROLE,), aliases, is_default=is_default
                    )


_Binding = tuple[str, str, PythonClass]  # a file, a name in it, and the class that it denotes


def _select_default_bindings(bindings: list[_Binding]) -> list[_Binding]:
    """Prefer the top-level player.py, then a name such as `Player4`, then the final subclasses."""
    main_paths = _select_shallowest(
        [path for path, _, _ in bindings if posixpath.basename(path) in _MAIN_FILE_NAMES]
    )
    main_paths = [path for path in main_paths if path.endswith("/player.py")] or main_paths
    bindings = [binding for binding in bindings if binding[0] in main_paths] or bindings
    bindings = [b for b in bindings if _PLAYER_NAME_PATTERN.fullmatch(b[1])] or bindings
    bindings = [(path, name, cls) for path, name, cls in bindings if cls.file == path] or bindings
    bases = {base for _, _, cls in bindings for base in cls.bases}
    return list({b[2]: b for b in reversed(bindings) if b[2] not in bases}.values())


def _select_shallowest(paths: list[str]) -> list[str]:
    min_depth = min((path.count("/") for path in paths), default=0)
    return [path for path in paths if path.count("/") == min_depth]
