"""Prevents submitted binaries from running instead of their sources.

A submission's files have no modification times, so a build tool cannot detect a stale binary.
"""

import posixpath
import re
import shlex
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from orchestrator.submissions.build_spec import Files
from orchestrator.submissions.languages.java_parser import find_class_root

_MAGIC_NUMBERS = (
    *(b"\x7fELF", b"!<arch>\n", b"BC\xc0\xde"),
    # Mach-O. The last is also the magic number of class files.
    *(b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe"),
    b"MZ\x90\x00",
    b"MZx\x00",
)
_COMPILED_SUFFIXES = (".o", ".obj", ".class", ".jar", ".gch")
_C_SUFFIXES = (".c", ".cc", ".cpp", ".cxx")
_SOURCE_SUFFIXES = (*_C_SUFFIXES, ".java", ".kt", ".rs", ".go")
_NON_COMPILING_COMMANDS = {"chmod", "cd", "mkdir", "echo", "true", ":"}
# These ignore modification times.
_UNCONDITIONAL_COMMANDS = {"cc", "c++", "gcc", "g++", "clang", "clang++", "rustc", "go", "javac"}


def is_compiled(name: str, content: bytes) -> bool:
    return name.endswith(_COMPILED_SUFFIXES) or content.startswith(_MAGIC_NUMBERS)


def is_compiling(build_command: str) -> bool:
    return not list_commands(build_command) <= _NON_COMPILING_COMMANDS


def list_shadowing_files(files: Files, language: str) -> list[str]:
    """List the compiled files that the toolchain prefers to an adjacent source file."""
    if language == "python":
        sources = {n: re.sub(r"(\.(abi3|cpython-[\w-]+))?\.so$", ".py", n) for n in files}
        # ctypes libraries are often named as their wrapper; only an extension has this symbol.
        return [n for n, s in sources.items() if s != n and s in files and b"PyInit_" in files[n]]
    if language == "java":
        return []
    return [name for name in files if name.endswith(".gch") and name[:-4] in files]


def create_rebuild_prefix(files: Files, build_command: str, argv: list[str]) -> str:
    """Return the shell lines, if any, that force `build_command` to compile from source."""
    compiled = [name for name, content in files.items() if is_compiled(name, content)]
    sources = [name for name in files if name.endswith(_SOURCE_SUFFIXES)]
    if not compiled or not sources or not is_compiling(build_command):
        return ""
    derived = _list_derived_files(compiled, sources)
    if list_commands(build_command) <= _UNCONDITIONAL_COMMANDS | _NON_COMPILING_COMMANDS:
        # javac prefers a class file to the source of a class that its arguments do not list.
        patterns = [argument.removeprefix("./") for argument in build_command.split()]
        return format_remove_command(
            [
                name
                for name, source in derived.items()
                if name.endswith(".class") and not any(fnmatchcase(source, p) for p in patterns)
            ]
        )
    programs = set(compiled).intersection(map(posixpath.normpath, _list_run_targets(argv)))
    # -B remakes each target that has a rule, and keeps prebuilt libraries, which have none.
    return format_remove_command(sorted({*derived, *programs})) + "export MAKEFLAGS=B\n"


def create_java_build(files: Files) -> str:
    """Return the shell command, if any, that recompiles the class files that have sources."""
    classes = [name for name in files if name.endswith(".class")]
    derived = _list_derived_files(classes, [name for name in files if name.endswith(".java")])
    sources_by_root: dict[str, set[str]] = {}
    for name, source in derived.items():
        root = find_class_root(name, files[source])
        sources_by_root.setdefault(root, set()).add(f"./{source}")
    jars = [name for name in files if name.endswith(".jar")]
    commands = []
    for root, sources in sorted(sources_by_root.items()):
        options = ["-encoding", "UTF-8", "-cp", ":".join([root, *jars]), "-d", root]
        commands.append(shlex.join(["javac", *options, *sorted(sources)]))
    return " && ".join(commands)


def format_remove_command(names: list[str]) -> str:
    return shlex.join(["rm", "-f", *(f"./{name}" for name in names)]) + "\n" if names else ""


def list_commands(script: str) -> set[str]:
    """Return the first word of each command in the shell `script`."""
    return {argument for line in re.split(r"[\n;&|(]", script) for argument in line.split()[:1]}


def _list_run_targets(argv: list[str]) -> list[str]:
    return [argv[0], *argv[argv.index("-jar") + 1 :][:1]] if "-jar" in argv else argv[:1]


def _list_derived_files(compiled: list[str], sources: list[str]) -> dict[str, str]:
    """Map each object or class file to its nearest source file, if it has one."""
    sources_by_output: dict[str, list[str]] = {}
    for source in sources:
        path = PurePosixPath(source)
        suffix = ".o" if path.suffix in _C_SUFFIXES else ".class"
        sources_by_output.setdefault(path.stem + suffix, []).append(source)
    derived = {}
    for name in compiled:
        output_name = re.sub(r"\$[^.]*+", "", posixpath.basename(name))  # Outer$Inner.class
        if matches := sources_by_output.get(output_name):
            derived[name] = max(matches, key=lambda s: len(posixpath.commonpath([s, name])))
    return derived
