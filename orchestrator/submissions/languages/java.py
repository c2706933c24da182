"""Finds the entry points of a Java submission, and compiles only the sources that they require."""

import posixpath
import re
import shlex
from collections import defaultdict
from typing import Any

from msgspec.structs import replace

from engines.api import Adapter, Game
from orchestrator.submissions.build_spec import (
    LANGUAGE_SUPPORT_DIRECTORY,
    BuildSpec,
    Candidate,
    CandidateOrigin,
    Files,
    LaunchSpec,
)
from orchestrator.submissions.languages.java_parser import JavaFile, JavaType, parse_java_file
from orchestrator.submissions.languages.java_resources import locate_resources
from orchestrator.submissions.languages.java_seeding import seed_random_constructors
from orchestrator.submissions.languages.java_startup import STARTUP_FLAGS, format_archive_command
from orchestrator.submissions.languages.sdk_sources import read_sdk_sources
from orchestrator.submissions.languages.source_text import decode_source, is_test_path
from orchestrator.submissions.languages.starters import demote_auxiliary_programs, is_starter_file

_STOCK_CLASS_PATTERN = re.compile(
    r"[\w.]*\.(dum[bp]player\.Dum[bp](Player|Guesser|Mapper)|manualplayer\.ManualP)"
)
_INPUT_PATTERN = re.compile(rb"\.\s*+in\b|readln|[cC]onsole\b|stdin|forName|tourney|System\.\*")
_MAX_ANALYZED_PROGRAMS = 20
_CLASS_DIRECTORY = ".tourney/classes"
_JVM_FLAGS = ("-XX:+UseSerialGC", "-XX:-UsePerfData")
_SEAT_FLAGS = (
    "-Xms8m",
    "-Xmx{heap_mb}m",
    "-XX:+ExitOnOutOfMemoryError",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",  # so that tourney.Seat can seed Math.random
    "--add-opens=java.base/java.util=ALL-UNNAMED",  # and Collections.shuffle
)
# TimSort throws if a comparator violates its contract, as some in classroom players do.
_LEGACY_SORT_FLAG = "-Djava.util.Arrays.useLegacyMergeSort=true"


class JavaSources:
    def __init__(self, game: Game[Any], files: Files) -> None:
        self.game, self.files = game, files
        self.adapters = [adapter for adapter in game.adapters if adapter.language == "java"]
        self.simulator_packages = {adapter.marker.rpartition(".")[0] for adapter in self.adapters}
        self.jars = [name for name in files if name.endswith(".jar") and ":" not in name]
        sources = [
            parse_java_file(name, files[name]) for name in files if name.lower().endswith(".java")
        ]
        self.sources = [source for source in sources if source.types]
        self.declarations: dict[str, list[tuple[JavaFile, JavaType]]] = defaultdict(list)
        self.packages: dict[str, set[str]] = defaultdict(set)
        for source in self.sources:
            self._declare_types(source)
        if self.sources and not any(b"tourney/Seat.class" in files[jar] for jar in self.jars):
            for name, content in read_sdk_sources(game.directory, "java").items():
                if name.removesuffix(".java").replace("/", ".") not in self.declarations:
                    self._declare_types(parse_java_file(name, content))

    def _declare_types(self, source: JavaFile) -> None:
        for java_type in source.types:
            self.packages[source.package].add(java_type.name)
            self.declarations[source.qualify_name(java_type.name)].append((source, java_type))

    def find_candidates(self) -> list[Candidate]:
        """List classroom classes, which are the defaults, and classes with a main method."""
        candidates = self._find_classroom_candidates()
        return candidates + self._find_main_candidates(candidates)

    def _list_classroom_classes(self) -> list[tuple[JavaFile, JavaType, Adapter]]:
        """List the concrete classes that extend an adapter's marker class, transitively."""
        subclasses: dict[str, list[tuple[JavaFile, JavaType]]] = defaultdict(list)
        for source in self.sources:
            for java_type in source.types:
                subclasses[self._resolve_base_class(source, java_type)].append((source, java_type))
        players: list[tuple[JavaFile, JavaType, Adapter]] = []
        for adapter in self.adapters:
            descendants, visited = list(subclasses[adapter.marker]), {adapter.marker}
            for source, java_type in descendants:  # breadth-first: the loop appends
                name = source.qualify_name(java_type.name)
                if name not in visited:
                    visited.add(name)
                    descendants += subclasses[name]
                if not java_type.is_abstract:
                    players.append((source, java_type, adapter))
        return players

    def _find_classroom_candidates(self) -> list[Candidate]:
        players = self._list_classroom_classes()
        names = {source.qualify_name(java_type.name) for source, java_type, _ in players}
        stock_names = set(filter(_STOCK_CLASS_PATTERN.fullmatch, names))
        has_simulator = any(source.package in self.simulator_packages for source in self.sources)
        if stock_names == names and not has_simulator:
            stock_names.clear()  # submitted without the simulator, so it is the group's edit
        candidates = []
        for source, java_type, adapter in players:
            in_simulator = source.package in self.simulator_packages
            is_stock = in_simulator or source.qualify_name(java_type.name) in stock_names
            candidate = self._create_candidate(
                source, java_type, (adapter.role,), adapter.host, not is_stock
            )
            origin = CandidateOrigin.STOCK if is_stock else CandidateOrigin.GROUP
            candidates.append(replace(candidate, origin=origin, was_default=not in_simulator))
        return candidates

    def _find_main_candidates(self, classroom: list[Candidate]) -> list[Candidate]:
        """List the classes with a main method, except for those of the `classroom` candidates."""
        roles = tuple(role.name for role in self.game.roles)
        is_default = not any(candidate.is_default for candidate in classroom)
        # A classroom class's main method is a test driver; it is not a protocol client.
        excluded_names = {candidate.name.rpartition(":")[2] for candidate in classroom}
        candidates = []
        for source in self.sources:
            if source.package in self.simulator_packages:
                continue
            for java_type in source.types:
                if java_type.has_main and source.qualify_name(java_type.name) not in excluded_names:
                    candidate = self._create_candidate(source, java_type, roles, "", is_default)
                    is_starter = is_starter_file(self.game, source.content)
                    origin = CandidateOrigin.STARTER if is_starter else CandidateOrigin.GROUP
                    candidates.append(replace(candidate, origin=origin, was_default=not classroom))
        if not is_default or not 1 < len(candidates) <= _MAX_ANALYZED_PROGRAMS:
            return candidates
        players = [candidate for candidate in candidates if not self._is_auxiliary(candidate)]
        return demote_auxiliary_programs(candidates, players, self.files)

    def _is_auxiliary(self, candidate: Candidate) -> bool:
        """Return whether `candidate` is a test, or a program that cannot read a request."""
        source, _ = self._locate_entry(candidate)
        if is_test_path(source.file):
            return not any(name.endswith((".in", "play")) for name in source.names)
        has_library = any(not jar.endswith("-wrapper.jar") for jar in self.jars)
        return not (has_library and source.imports) and not any(
            _INPUT_PATTERN.search(required.content)
            for required in self._list_required_sources([source], [])
        )

    def create_build_spec(self, selected: dict[str, Candidate]) -> BuildSpec:
        entries = {role: self._locate_entry(candidate) for role, candidate in selected.items()}
        support_sources = (
            self._parse_adapter_sources() if any(c.host for c in selected.values()) else []
        )
        required_sources = self._list_required_sources(
            [source for source, _ in entries.values()], support_sources
        )
        staged = {
            source.get_staged_path(): decode_source(source.content).encode()
            for source in required_sources + support_sources
        }
        staged = seed_random_constructors(staged)
        class_path = [_CLASS_DIRECTORY, *self.jars]
        javac = [
            "javac",
            *(f"-J{flag}" for flag in (*_JVM_FLAGS, "-XX:TieredStopAtLevel=1", "-Xmx384m")),
            *("-encoding", "UTF-8", "-nowarn", "-proc:none", "-XDstringConcat=inline"),
            *("-cp", ":".join(f"../../{part}" for part in class_path)),
            *("-d", f"../../{_CLASS_DIRECTORY}"),
            *sorted(staged),
        ]
        resource_path, resources = locate_resources(self.files, required_sources)
        # Source resources precede the jars, one of which may be a stale build of this project.
        seat_class_path = ":".join([f"./{_CLASS_DIRECTORY}", *resource_path, *self.jars, "."])
        java = ("java", *_JVM_FLAGS, *_SEAT_FLAGS, *STARTUP_FLAGS, "-cp", seat_class_path)
        archive = format_archive_command([f for f in (*_JVM_FLAGS, *_SEAT_FLAGS) if "{" not in f])
        launch = {}
        for role, (_, name) in entries.items():
            host = selected[role].host
            launch[role] = LaunchSpec(
                (*java, _LEGACY_SORT_FLAG, host, name) if host else (*java, name)
            )
        return BuildSpec(
            "java",
            launch,
            f"mkdir -p {_CLASS_DIRECTORY} && {archive} && cd .tourney/src && {shlex.join(javac)}",
            {f".tourney/src/{name}": content for name, content in staged.items()} | resources,
            tools=("java", "javac"),
        )

    def _create_candidate(
        self,
        source: JavaFile,
        java_type: JavaType,
        roles: tuple[str, ...],
        host: str,
        is_default: bool,
    ) -> Candidate:
        name = source.qualify_name(java_type.name)
        label = name if len(self.declarations[name]) == 1 else f"{source.file}:{name}"
        aliases = (name, java_type.name, f"{java_type.name}.java")
        return Candidate("java", source.file, label, roles, aliases, host, is_default)

    def _locate_entry(self, candidate: Candidate) -> tuple[JavaFile, str]:
        source = next(source for source in self.sources if source.file == candidate.file)
        return source, candidate.name.rpartition(":")[2]

    def _resolve_base_class(self, source: JavaFile, java_type: JavaType) -> str:
        """Return the qualified name of the base class, or an empty name if it is unresolved."""
        if not java_type.base or "." in java_type.base:
            return java_type.base
        if java_type.base in source.imports:
            return source.imports[java_type.base]
        markers = [adapter.marker for adapter in self.adapters]
        options = (f"{package}.{java_type.base}".lstrip(".") for package in source.visible_packages)
        return next((name for name in options if name in self.declarations or name in markers), "")

    def _parse_adapter_sources(self) -> list[JavaFile]:
        directories = (
            LANGUAGE_SUPPORT_DIRECTORY / "java",
            self.game.directory / "player" / "classroom",
        )
        paths = sorted(path for directory in directories for path in directory.rglob("*.java"))
        return [parse_java_file(path.name, path.read_bytes()) for path in paths]

    def _list_required_sources(
        self, entries: list[JavaFile], support_sources: list[JavaFile]
    ) -> list[JavaFile]:
        """List `entries` and their transitive dependencies, except for `support_sources`."""
        required_sources = list(dict.fromkeys(entries))
        provided_names = {
            source.qualify_name(java_type.name)
            for source in required_sources + support_sources
            for java_type in source.types
        }
        for source in required_sources:  # breadth-first: the loop appends
            for name in sorted(self._list_referenced_types(source)):
                if name not in provided_names:
                    # Among duplicate declarations, select the one nearest to `source`.
                    nearest, _ = max(
                        self.declarations[name], key=lambda c: _compute_proximity(c[0], source)
                    )
                    required_sources.append(nearest)
                    provided_names.update(
                        nearest.qualify_name(java_type.name) for java_type in nearest.types
                    )
        return required_sources

    def _list_referenced_types(self, source: JavaFile) -> set[str]:
        """Return the submission's types that the names in `source` may refer to."""
        split_names = [name.split(".", 20) for name in source.names]
        first_components = {parts[0] for parts in split_names}
        names = {".".join(parts[:end]) for parts in split_names for end in range(2, len(parts) + 1)}
        for package in source.visible_packages:
            matches = (first_components & self.packages[package]).difference(source.imports)
            names.update(f"{package}.{name}".lstrip(".") for name in matches)
        return {name for name in names if name in self.declarations}


def _compute_proximity(declaring_file: JavaFile, referencing_file: JavaFile) -> tuple[int, int]:
    common_path = posixpath.commonpath([declaring_file.file, referencing_file.file])
    return len(common_path), -len(declaring_file.file)
