"""Decides whether a seat needs a private working directory, and where it starts.

A copy per seat costs time, so it is omitted if the sources have no means of opening a file.
"""

import posixpath
import re

from msgspec.structs import replace

from orchestrator.submissions.build_spec import BuildSpec, Files
from orchestrator.submissions.dispensable_files import is_third_party
from orchestrator.submissions.languages.python_imports import trace_imports
from sandbox.instances.program import WorkingDirectory

_MODULES_WITHOUT_FILE_ACCESS = """
    __future__ abc array bisect cmath collections copy dataclasses datetime decimal engines enum
    fractions functools graphlib heapq itertools json math msgspec numbers numpy operator pprint
    queue random re scipy statistics string struct sys threading time typing warnings
"""
_PYTHON_FILE_PATTERN = re.compile(
    rb"open\s*\(|\b(?:load|save)(?:z|z_compressed|txt|mat|_npz)?\b|(?:to|from)file|genfromtxt"
    rb"|memmap|\.dump\(|\.io\b|__import__|\b(?:eval|exec)\("
)
# Matches the symbols that a dynamically linked executable imports.
_NATIVE_FILE_PATTERN = re.compile(
    rb"\0(?:__)?(?:(?:f|fre|dl)?open(?:at|dir)?|creat|mkdir|mko?stemp|syscall)(?:64)?(?:_2)?\0"
    rb"|fstream|filebuf|filesystem"
)
_PARENT_PATH_PATTERN = re.compile(rb"""["']\.\./\w""")
_SOURCE_PATTERN = re.compile(r"\.(py|java|c|cc|cpp|cxx|h|hpp|[cm]?js|rs)$")
_PATH_LITERAL_PATTERN = re.compile(rb"""["']([\w ./\\-]{1,200}+)(?=["'])""")
_MAX_SPELLING_COUNT = 50


def select_working_directory(spec: BuildSpec, files: Files) -> WorkingDirectory | None:
    """Return None if the seats of the built `files` can share one read-only directory."""
    directory = _select_layout(spec, files)
    return directory and replace(directory, spellings=_list_path_spellings(files))


def _list_path_spellings(files: Files) -> tuple[str, ...]:
    """List the names in string literals that match a file only on Windows or macOS."""
    own_paths = [path for path in files if not path.startswith(".") and not is_third_party(path)]
    names = {name for path in own_paths for name in path.split("/")}
    lowercase_names = {name.lower() for name in names}
    literals = {
        name
        for path in filter(_SOURCE_PATTERN.search, own_paths)
        for literal in _PATH_LITERAL_PATTERN.findall(files[path])
        for name in literal.decode().replace("\\\\", "\\").split("/")
    }
    spellings = [
        name
        for name in sorted(literals - names)
        if posixpath.basename(name.replace("\\", "/")).lower() in lowercase_names
    ]
    return tuple(spellings[:_MAX_SPELLING_COUNT])


def _select_layout(spec: BuildSpec, files: Files) -> WorkingDirectory | None:
    if spec.language == "command":
        return WorkingDirectory()
    sources = sorted(
        {path for entry in spec.entries.values() for path in _find_entry_source(entry, files)}
    )
    if spec.uses_sdk:
        entry_modules = [launch.entry.partition(":")[0] for launch in spec.launch.values()]
        imports, paths = trace_imports(files, entry_modules)
        packages = {re.split("[.:]", name)[0] for name in imports}
        if packages <= set(_MODULES_WITHOUT_FILE_ACCESS.split()) and not any(
            _PYTHON_FILE_PATTERN.search(files[path]) for path in paths
        ):
            return None
    else:
        paths = sources
        programs = [
            files.get(launch.argv[0].removeprefix("./"), b"") for launch in spec.launch.values()
        ]
        if all(
            b"\0libc.so" in program and not _NATIVE_FILE_PATTERN.search(program)
            for program in programs
        ):
            return None
    if spec.replaces_files:  # a simulator's tree, whose players start in its root
        return WorkingDirectory()
    # A path that starts with "../" is relative to the source's directory, never to the root.
    if sources and any(_PARENT_PATH_PATTERN.search(files[path]) for path in paths):
        return WorkingDirectory(sources[0].rpartition("/")[0], tuple(sources))
    return WorkingDirectory("", tuple(sources))


def _find_entry_source(entry: str, files: Files) -> list[str]:
    """List the source file of `entry`, which starts with a path, a module or a Java class."""
    name = entry.partition(":")[0]
    if name in files:
        return [name]
    stem = name.replace(".", "/")
    suffixes = f"/{stem}.py", f"/{stem.rpartition('/')[2]}.java"
    paths = [path for path in files if f"/{path}".endswith(suffixes) and not path.startswith(".")]
    return sorted(paths, key=lambda path: (stem not in path, len(path)))[:1]
