"""Finds the player classes of a Python submission by following its imports and base classes."""

import posixpath
import re
import shlex
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from engines.api import Game
from orchestrator.model.manifest import SubmissionManifest
from orchestrator.submissions.build_spec import (
    BuildSpec,
    Candidate,
    CandidateOrigin,
    Files,
    LaunchSpec,
)
from orchestrator.submissions.file_names import restore_file_name
from orchestrator.submissions.languages.python_modules import ModuleIndex, PythonClass
from orchestrator.submissions.languages.starters import list_starter_classes

# An entry file with one of these names is imported under another name.
_RESERVED_MODULES = {
    *sys.stdlib_module_names,
    "__main__",
    "engines",
    "msgspec",
    "numpy",
    "sandbox",
    "scipy",
}
_PACKAGE_SHIM_PATH = Path(__file__).with_name("package_shim.py")
_STOCK_FILE_PATTERN = re.compile(r"(.*/)?(default|rand|random)_player\.py")
_TEST_FILE_PATTERN = re.compile(r"(^|/)(tests?/|test_|conftest\.py)|_test\.py", re.IGNORECASE)
_BACKUP_FILE_PATTERN = re.compile(r"(^|/)(old|backups?|archived?)/|/player\.py", re.IGNORECASE)


class PythonSources:
    def __init__(self, game: Game[Any], files: Files, manifest: SubmissionManifest) -> None:
        self.game, self.files, self.manifest = game, files, manifest
        self.sdk_classes = {role.sdk for role in game.roles}
        self.adapters = [adapter for adapter in game.adapters if adapter.language == "python"]
        self.index = ModuleIndex(
            files, self.sdk_classes, {adapter.marker for adapter in self.adapters}
        )
        self.sources = self.index.sources

    def find_candidates(self) -> list[Candidate]:
        """List all player classes. Those that player.py defines or imports are the defaults."""
        locations = {
            cls: (file, name)
            for file in sorted(self.sources)
            for name, cls in self._list_player_classes(file)
            if cls.file == file
        }
        main_files = self._list_main_files()
        main_locations = {
            cls: (file, name)
            for file in main_files
            for name, cls in self._list_player_classes(file)
        }
        locations |= main_locations
        origins = self._classify_origins(list(locations))
        group_classes = [cls for cls in locations if origins[cls] is CandidateOrigin.GROUP]
        main_classes = [cls for cls in group_classes if cls in main_locations]
        other_classes = [
            cls
            for cls in group_classes
            if not (main_locations and _TEST_FILE_PATTERN.search(cls.file))
            and not (main_classes and _BACKUP_FILE_PATTERN.search(cls.file))
        ]
        starter_classes = [
            cls for cls in main_locations or locations if origins[cls] is CandidateOrigin.STARTER
        ]
        unconditional = [cls for cls in main_locations if not cls.is_conditional] or [
            cls for cls in locations if not cls.is_conditional
        ]
        copy_classes = {
            cls
            for file in self.sources
            if (original := restore_file_name(file)) in main_files
            and self.files[file] != self.files[original]
            for _, cls in self._list_player_classes(file)
        }
        candidates = []
        for role in self.game.roles:
            hosts = {a.marker: a.host for a in self.adapters if a.role == role.name}
            select_defaults = partial(
                _select_default_classes, sdk=role.sdk, markers=set(hosts), main_files=main_files
            )
            defaults = (
                select_defaults(main_classes)
                or select_defaults(other_classes)
                or select_defaults(starter_classes)
            )
            if defaults.intersection(main_classes):  # a renamed copy may be the newer version
                defaults |= select_defaults([cls for cls in group_classes if cls in copy_classes])
            legacy_defaults = select_defaults(unconditional)
            for cls, (file, name) in locations.items():
                if traits := cls.traits & {role.sdk, *hosts}:
                    candidates.append(
                        Candidate(
                            "python",
                            file,
                            f"{file}:{name}",
                            (role.name,),
                            list_aliases(file, name) + list_aliases(cls.file, cls.name),
                            host="" if role.sdk in traits else hosts[min(traits)],
                            is_default=cls in defaults,
                            origin=origins[cls],
                            was_default=cls in legacy_defaults,
                        )
                    )
        return candidates + list(self._find_declared_candidates(candidates))

    def create_build_spec(self, selected: dict[str, Candidate]) -> BuildSpec:
        launch, extra = {}, {}
        for role, candidate in selected.items():
            file = candidate.file
            root = self._find_import_root(file)
            stem = PurePosixPath(file).stem
            if not self._is_importable(file, root):
                stem = re.sub(r"\W", "_", stem[:100], flags=re.ASCII) + "_"
                while (
                    copy_path := posixpath.join(posixpath.dirname(file), f"{stem}.py")
                ) in self.files:
                    stem += "_"
                extra[copy_path] = self.files[file]
            module = ".".join([*PurePosixPath(file).parent.relative_to(root).parts, stem])
            if self._get_relative_import_depth(file) > file.count("/"):
                module, root = f"submission_.{module}", ".tourney"
                extra[".tourney/submission_.py"] = _PACKAGE_SHIM_PATH.read_bytes()
            entry = f"{module}:{candidate.name.rpartition(':')[2]}"
            launch[role] = LaunchSpec(entry=entry, adapter=candidate.host, path=root)
        files = {candidate.file for candidate in selected.values()}
        # The renamed copy runs. An original `random.py` would shadow the standard module.
        shadowing_files = sorted(
            f"./{file}" for file in files if PurePosixPath(file).stem in _RESERVED_MODULES
        )
        build = shlex.join(["rm", *shadowing_files]) if shadowing_files else ""
        return BuildSpec(
            "python", launch, build, extra, imports=list_external_imports(self.index, files)
        )

    def _list_main_files(self) -> list[str]:
        """List the files named player.py that are nearest to the submission root."""
        files = [file for file in self.sources if posixpath.basename(file).lower() == "player.py"]
        min_depth = min((file.count("/") for file in files), default=0)
        return sorted(file for file in files if file.count("/") == min_depth)

    def _classify_origins(self, classes: list[PythonClass]) -> dict[PythonClass, CandidateOrigin]:
        files = {cls.file for cls in classes}
        starters = {file: list_starter_classes(self.game, self.files[file]) for file in files}
        player_files = {
            cls.file for cls in classes if cls.name == "Player" or cls.traits & self.sdk_classes
        }
        origins: dict[PythonClass, CandidateOrigin] = {}
        for cls in classes:
            origins[cls] = (
                CandidateOrigin.STARTER if cls.name in starters[cls.file] else CandidateOrigin.GROUP
            )
            # A stock file name that is alone and outside `players/` is the group's edited copy.
            is_accompanied = len(player_files) > 1 or "players" in cls.file.split("/")
            if (
                _STOCK_FILE_PATTERN.fullmatch(cls.file)
                and is_accompanied
                and not cls.traits & self.sdk_classes
            ):
                origins[cls] = CandidateOrigin.STOCK
        return origins

    def _find_declared_candidates(self, detected: list[Candidate]) -> Iterator[Candidate]:
        """Accept an `entry:` whose module binds the name: the class may be created at run time."""
        known_aliases = {name for candidate in detected for name in candidate.aliases}
        for role in self.game.roles:
            entry = self.manifest.get_entry(role.name) or ""
            module, _, name = entry.partition(":")
            file = module if module in self.sources else self.index.locate_module(module, "")
            if file and entry not in known_aliases and name in self.index.get_module(file).names:
                yield Candidate("python", file, entry, (role.name,), is_default=False)

    def _list_player_classes(self, file: str) -> list[tuple[str, PythonClass]]:
        names = self.index.get_module(file).names.items()
        return [(name, cls) for name, cls in names if isinstance(cls, PythonClass) and cls.traits]

    def _find_import_root(self, file: str) -> str:
        """Return the directory of `file`, or an ancestor if its imports require a package."""
        directories = file.split("/")[:-1]
        top_level_names = {name.partition(".")[0] for name in self.index.get_module(file).imports}
        depth = len(directories) - self._get_relative_import_depth(file)
        for index, directory in enumerate(directories):
            if directory in top_level_names and index > 0:
                depth = min(depth, index)
        return "/".join(directories[: max(0, depth)])

    def _get_relative_import_depth(self, file: str) -> int:
        """Return the number of enclosing packages that the relative imports of `file` require."""
        imports = self.index.get_module(file).imports
        return max((len(name) - len(name.lstrip(".")) for name in imports), default=0)

    def _is_importable(self, file: str, root: str) -> bool:
        path = PurePosixPath(file)
        conflicting_files = (
            (f"{path.stem}.py", f"{path.with_suffix('')}/__init__.py") if root else ()
        )
        return (
            path.suffix == ".py"
            and path.stem.isidentifier()
            and path.stem not in _RESERVED_MODULES
            and not self.sources.intersection(conflicting_files)
        )


def list_external_imports(index: ModuleIndex, entries: set[str]) -> tuple[str, ...]:
    """List the top-level modules that `entries` import from the runtime, transitively."""
    directories = {part for file in index.sources for part in file.split("/")[:-1]}
    external_modules, visited, pending = set(), set(entries), list(entries)
    while pending:
        file = pending.pop()
        for name in index.get_module(file).imports:
            top_level_name = name.partition(".")[0]
            module_file = index.locate_module(name, file)
            if module_file and module_file not in visited:
                visited.add(module_file)
                pending.append(module_file)
            if (
                top_level_name
                and top_level_name not in directories
                and not index.locate_module(top_level_name, file)
            ):
                external_modules.add(top_level_name)
    return tuple(sorted(external_modules))


def _select_default_classes(
    classes: list[PythonClass], sdk: str, markers: set[str], main_files: list[str]
) -> set[PythonClass]:
    """Prefer SDK subclasses, then a class named `Player`, then classes defined in player.py."""
    classroom = [cls for cls in classes if cls.traits & markers]
    eligible = [cls for cls in classes if sdk in cls.traits]
    eligible = eligible or [cls for cls in classroom if cls.name == "Player"] or classroom
    eligible = [cls for cls in eligible if cls.file in main_files] or eligible
    leaves = set(eligible).difference(base for cls in eligible for base in cls.bases)
    return {cls for cls in leaves if not cls.is_conditional} or leaves


def list_aliases(file: str, name: str) -> tuple[str, ...]:
    module, stem = file[:-3].replace("/", "."), PurePosixPath(file).stem
    modules = (file, module, stem, posixpath.basename(file))
    return (name, *modules, *(f"{m}{separator}{name}" for m in modules for separator in ":."))
