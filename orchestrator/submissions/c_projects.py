"""Builds a C or C++ submission with its own Makefile or CMakeLists.txt."""

import posixpath
import re
import shlex
from typing import Any

from msgspec.structs import replace

from engines.api import Game
from orchestrator.errors import InvalidSubmissionError
from orchestrator.submissions.artifacts import (
    create_rebuild_prefix,
    format_remove_command,
    list_shadowing_files,
)
from orchestrator.submissions.build_spec import BuildSpec, Candidate, Files
from orchestrator.submissions.dispensable_files import is_third_party
from orchestrator.submissions.languages.c import SDK_INCLUDE_DIRECTORY, CSources, is_c_file
from orchestrator.submissions.languages.c_portability import create_portable_files
from orchestrator.submissions.languages.source_text import decode_source, is_test_path
from orchestrator.submissions.paths import list_parent_directories
from orchestrator.submissions.selection import format_names

_CMAKE_FILE = "CMakeLists.txt"
_CMAKE_DIRECTORY = ".tourney/cmake"
_BUILD_FILES = ("GNUmakefile", "makefile", "Makefile", _CMAKE_FILE)
_DEFINITION_PATTERN = re.compile(r"(?<![\w-])-D ?(\w++)|definitions ?\(([^()]*+)")
_CONDITION_PATTERN = re.compile(rb"^[ \t]*+#[ \t]*+(?:el)?if.*+", re.MULTILINE)
_COMPILER_PATTERN = re.compile(
    r"^(CC|CXX)[ \t]*+[:?]?=[ \t]*+(?:clang|gcc|g)(\+\+)?(?:-\d++)?[ \t]*+$", re.MULTILINE
)


def list_c_build_specs(files: Files, spec: BuildSpec) -> list[BuildSpec]:
    """List `spec`, which compiles directly, and the project's own build, in order of preference.

    `spec` is omitted if the build file defines a macro that selects other code.
    """
    build_file = _find_build_file(files, min(spec.entries.values()))
    if build_file is None:
        return [spec]
    command = _create_command(files, build_file)
    stale_files = [name for name, content in files.items() if _is_executable(name, content)]
    project_spec = replace(
        spec,
        build=f"export CPATH=$PWD/{SDK_INCLUDE_DIRECTORY}\n{format_remove_command(stale_files)}"
        f"{create_rebuild_prefix(files, 'make', [])}{command}",
        tools=("g++", "gcc"),
        custom_build=command,
        selection_changed=True,
    )
    return [project_spec] if _has_conditional_macro(files, build_file) else [spec, project_spec]


def list_portable_specs(game: Game[Any], files: Files, spec: BuildSpec) -> list[BuildSpec]:
    """List the builds of the sources as adapted to GCC on Linux, for when all other builds fail."""
    own_files = {name: content for name, content in files.items() if not is_third_party(name)}
    portable_files = create_portable_files(own_files)
    if not portable_files:
        return []
    selected = {role: Candidate("c", file, file, (role,)) for role, file in spec.entries.items()}
    direct_spec = CSources(game, own_files | portable_files).create_build_spec(selected)
    portable_spec = replace(
        direct_spec,
        build=format_remove_command(list_shadowing_files(files, spec.language)) + direct_spec.build,
        extra=direct_spec.extra | portable_files,
        entries=spec.entries,
        selection_changed=True,
    )
    return list_c_build_specs(files, portable_spec)


def install_executables(built_files: Files, spec: BuildSpec) -> Files:
    """Copy the executable of each entry to the path that `spec` launches."""
    executables = [name for name, content in built_files.items() if _is_executable(name, content)]
    installed = {
        name: content for name, content in built_files.items() if "/CMakeFiles/" not in name
    }
    for role, main_file in spec.entries.items():
        # An unstripped executable has a symbol for each of its source files.
        symbol = f"\0{posixpath.basename(main_file)}\0".encode()
        matches = [name for name in executables if symbol in built_files[name]] or [
            name for name in executables if b".symtab\0" not in built_files[name]
        ]
        matches = [name for name in matches if not is_test_path(name)] or matches
        if len({built_files[name] for name in matches}) != 1:
            raise InvalidSubmissionError(
                f"expected one executable for {main_file}, got {len(matches)}"
                f"{format_names(name.removeprefix(f'{_CMAKE_DIRECTORY}/') for name in matches)}"
            )
        installed[posixpath.normpath(spec.launch[role].argv[0])] = built_files[matches[0]]
    return installed


def _is_executable(name: str, content: bytes) -> bool:
    return content.startswith(b"\x7fELF") and not re.search(r"\.s?o(\.\d+)*$|/CMakeFiles/", name)


def _find_build_file(files: Files, main_file: str) -> str | None:
    """Return the outermost handwritten build file in a directory that contains `main_file`."""
    paths = (
        posixpath.join(directory, name)
        for directory in ["", *list_parent_directories(main_file)]
        for name in _BUILD_FILES
    )
    return next(
        (path for path in paths if path in files and b"CMAKE generated" not in files[path]), None
    )


def _create_command(files: Files, build_file: str) -> str:
    directory, name = posixpath.split(f"./{build_file}")
    if name == _CMAKE_FILE:
        configure = ["cmake", "-S", directory, "-B", _CMAKE_DIRECTORY, "-DCMAKE_BUILD_TYPE=Release"]
        return f"{shlex.join(configure)} && cmake --build {_CMAKE_DIRECTORY}"
    # The runtime has gcc and g++, whichever compiler the author's machine has.
    compilers = {
        f"{variable}={'g++' if suffix else 'gcc'}"
        for variable, suffix in _COMPILER_PATTERN.findall(decode_source(files[build_file]))
    }
    return shlex.join(
        ["make", *(["-C", directory] if directory != "." else []), *sorted(compilers)]
    )


def _has_conditional_macro(files: Files, build_file: str) -> bool:
    """Return whether `build_file` defines a macro, other than for debugging, that `#if` tests."""
    text = re.sub(r"#.*+", "", decode_source(files[build_file]))
    definitions = " ".join(map(" ".join, _DEFINITION_PATTERN.findall(text)))
    macros = set(re.findall(rb"[A-Za-z_]\w*+", definitions.encode()))
    return any(
        name in macros and b"DEBUG" not in name
        for file, content in files.items()
        if is_c_file(file)
        for condition in _CONDITION_PATTERN.findall(content)
        for name in re.findall(rb"\w++", condition)
    )
