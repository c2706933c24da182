"""Finds the main functions of a C or C++ submission, and creates its build command."""

import posixpath
import re
import shlex
from pathlib import PurePosixPath
from typing import Any

from engines.api import Game
from orchestrator.submissions.build_spec import (
    LANGUAGE_SUPPORT_DIRECTORY,
    BuildSpec,
    Candidate,
    CandidateOrigin,
    Files,
    LaunchSpec,
)
from orchestrator.submissions.languages.sdk_sources import read_sdk_sources
from orchestrator.submissions.languages.source_text import (
    C_NON_CODE_PATTERN,
    decode_source,
    is_test_path,
    strip_comments_and_strings,
)
from orchestrator.submissions.languages.starters import demote_auxiliary_programs, is_starter_file

_SOURCE_PATTERN = re.compile(r"\.(c|cc|cpp|cxx)$", re.IGNORECASE)
_HEADER_PATTERN = re.compile(r"\.(h|hh|hpp|hxx)$", re.IGNORECASE)
_MAIN_PATTERN = re.compile(r"(?:^|\b(?:int|int32_t|signed|void|auto)\s++)main\s*+\(", re.MULTILINE)
_INCLUDE_PATTERN = re.compile(r'^[ \t]*+#[ \t]*+include[ \t]*+"([^"\n]++)"', re.MULTILINE)
_TEST_FRAMEWORK_PATTERN = re.compile(
    rb'#[ \t]*+include[ \t]*+[<"](?:[\w./]*/)?'
    rb"(?:gtest|gmock|catch2?|doctest|boost/test|cppunit|criterion|CUnit)[./]"
)
_INPUT_PATTERN = re.compile(r"\b(?:cin|stdin|STDIN_FILENO|scanf|getchar|read|play)\b")
_RUNTIME_PATH = ".tourney/runtime.c"
_RUNTIME_USE_PATTERN = re.compile(rb"thread|<future>|<omp\.h>|\basync\b|tmpfile")
_EXECUTABLE_PREFIX = "./.tourney/player"
SDK_INCLUDE_DIRECTORY = ".tourney/include"


def is_c_file(name: str) -> bool:
    return bool(_SOURCE_PATTERN.search(name) or _HEADER_PATTERN.search(name))


class CSources:
    def __init__(self, game: Game[Any], files: Files) -> None:
        self.game, self.files = game, files
        self.roles = tuple(role.name for role in game.roles)
        self.sources = list(filter(_SOURCE_PATTERN.search, files))
        self.headers = list(filter(_HEADER_PATTERN.search, files))

    def find_candidates(self) -> list[Candidate]:
        """List the main files. Tests and project templates are not defaults beside a player."""
        candidates = [
            Candidate(
                "c",
                name,
                name,
                self.roles,
                (posixpath.basename(name),),
                origin=CandidateOrigin.STARTER
                if is_starter_file(self.game, self.files[name])
                else CandidateOrigin.GROUP,
            )
            for name in self.sources
            if self._has_main(name)
        ]
        players = [c for c in candidates if not self._is_auxiliary(c.file)]
        return demote_auxiliary_programs(candidates, players, self.files)

    def create_build_spec(self, selected: dict[str, Candidate]) -> BuildSpec:
        """Link each main file with every source that has no main function and is not included."""
        includes = {
            target
            for name in self.sources + self.headers
            for target in _INCLUDE_PATTERN.findall(decode_source(self.files[name]))
        }
        included_names = set(map(posixpath.basename, includes))
        main_files = sorted({candidate.file for candidate in selected.values()})
        test_sources = self._list_test_sources(main_files)
        shared_sources = [
            name
            for name in self.sources
            if posixpath.basename(name) not in included_names
            and name not in test_sources
            and not self._has_main(name)
        ]
        extra = {}
        if any(_RUNTIME_USE_PATTERN.search(self.files[n]) for n in self.sources + self.headers):
            extra[_RUNTIME_PATH] = (LANGUAGE_SUPPORT_DIRECTORY / "c" / "runtime.c").read_bytes()
            shared_sources.append(_RUNTIME_PATH)
        compilers = {
            name: "gcc" if name.endswith(".c") else "g++" for name in main_files + shared_sources
        }
        linker = "g++" if "g++" in compilers.values() else "gcc"
        objects = {name: f".tourney/{index}.o" for index, name in enumerate(compilers)}
        include_directories = {
            str(directory) for name in self.headers for directory in PurePosixPath(name).parents
        }
        flags = [
            "-O2",
            "-pipe",
            "-pthread",
            *(f"-idirafter./{name}" for name in sorted(include_directories)),
        ]
        sdk_headers = self._supply_sdk_headers(includes)
        if sdk_headers:
            flags += [f"-idirafter./{SDK_INCLUDE_DIRECTORY}{path}" for path in ("", "/tourney")]

        commands = [["mkdir", "-p", ".tourney"]]
        for name, compiler in compilers.items():
            language_flags = ["-xc"] if compiler == "gcc" else ["-xc++", "-std=gnu++20"]
            commands.append(
                [compiler, *language_flags, *flags, "-c", f"./{name}", "-o", objects[name]]
            )
        programs = {main: f"{_EXECUTABLE_PREFIX}{index}" for index, main in enumerate(main_files)}
        for main, program in programs.items():
            linked_objects = [objects[name] for name in (main, *shared_sources)]
            commands.append([linker, "-pthread", *linked_objects, "-lm", "-o", program])
        commands.append(["rm", *objects.values()])
        return BuildSpec(
            "cpp" if linker == "g++" else "c",
            {role: LaunchSpec((programs[candidate.file],)) for role, candidate in selected.items()},
            " && ".join(map(shlex.join, commands)),
            sdk_headers | extra,
            tools=tuple(sorted({c for n, c in compilers.items() if n != _RUNTIME_PATH})),
        )

    def _supply_sdk_headers(self, includes: set[str]) -> Files:
        """Return the SDK's headers if one of `includes` names one that the submission lacks."""
        sdk = read_sdk_sources(self.game.directory, "cpp")
        is_missing = any(
            not any(f"/{header}".endswith(f"/{target}") for header in self.headers)
            for path in sdk
            for target in includes & {path, posixpath.basename(path)}
        )
        return {f"{SDK_INCLUDE_DIRECTORY}/{path}": sdk[path] for path in sdk if is_missing}

    def _list_test_sources(self, main_files: list[str]) -> set[str]:
        """List the sources that belong to a test program, unless `main_files` are among them."""
        tests = set(filter(is_test_path, self.sources))
        if tests.intersection(main_files) or not any(map(self._has_main, tests)):
            tests.clear()
        # A source outside a test directory may serve the player, whatever its name.
        return {name for name in tests if is_test_path(posixpath.dirname(name))} | {
            name
            for name in self.sources
            if is_test_path(name) and _TEST_FRAMEWORK_PATTERN.search(self.files[name])
        }

    def _is_auxiliary(self, main_file: str) -> bool:
        """Return whether `main_file` reads no input, and is a test or a self-contained program."""
        content = self.files[main_file]
        if _INPUT_PATTERN.search(strip_comments_and_strings(content, C_NON_CODE_PATTERN)):
            return False
        return is_test_path(main_file) or (b"Hello" in content and b'#include "' not in content)

    def _has_main(self, name: str) -> bool:
        return bool(
            _MAIN_PATTERN.search(strip_comments_and_strings(self.files[name], C_NON_CODE_PATTERN))
        )
