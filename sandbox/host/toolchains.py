"""Find the compilers and interpreters on the user's PATH, and the files that they need."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"]
JAVA_TOOLS = ["javac", "java"]
_TOOL_NAMES = """
    gcc g++ cc c++ gfortran clang clang++ as ld ar ranlib make cmake ninja
    javac java node cargo rustc go ghc ocaml ocamlopt julia lua ruby zig
"""
# These programs select another program at run time, with settings in the home directory.
_DISPATCHERS = {"ccache", "sccache", "distcc", "icecc", "snap", "mise", "volta-shim"}
_PREFIX_PATTERNS = ["bin", "conf", "include", "lib", "lib64", "libexec", "share/cmake*", "*-linux*"]
_GO_PATTERNS = ["pkg", "src", "go.env", "VERSION"]
# The home directory and ~/.local also hold the user's own files.
_HOME_PREFIX_PATTERNS = ["lib*/gcc", "lib*/clang", "lib*/rustlib", "lib*/lib*.so*", "include/c++"]
_HOME_PREFIX_PATTERNS += ["share/cmake*"]
# rustc's default linker locates itself through /proc.
_EXTRA_ARGUMENTS = {"rustc": ["-Clink-arg=-fuse-ld=bfd"]}
_RUSTUP_TIMEOUT_SECONDS = 30


@cache
def find_tools() -> dict[str, Path]:
    """Return the real path of each tool that is installed, in the order of the user's PATH."""
    directories = [*filter(os.path.isabs, os.get_exec_path()), *SYSTEM_PATH]
    if java_home := os.environ.get("JAVA_HOME"):
        directories.insert(0, f"{java_home}/bin")
    paths = {tool: next(_iter_programs(tool, directories), None) for tool in _TOOL_NAMES.split()}
    return {tool: path for tool, path in paths.items() if path}


def _iter_programs(tool: str, directories: list[str]) -> Iterator[Path]:
    for directory in directories:
        if directory.endswith("/shims") or not (match := shutil.which(tool, path=directory)):
            continue
        path, rustup = Path(match).resolve(), Path(directory, "rustup")
        if tool in ("cargo", "rustc") and rustup.exists() and rustup.samefile(path):
            if (toolchain := _find_rust_toolchain(rustup)) and (toolchain / tool).exists():
                yield toolchain / tool
        elif path.name not in _DISPATCHERS:
            yield path


@cache
def _find_rust_toolchain(rustup: Path) -> Path | None:
    """Return the `bin` directory of rustup's default toolchain."""
    result = subprocess.run(
        [rustup, "which", "rustc"],
        cwd="/",  # a rust-toolchain.toml in the working directory may belong to a submission
        env=os.environ | {"RUSTUP_AUTO_INSTALL": "0"},
        capture_output=True,
        text=True,
        timeout=_RUSTUP_TIMEOUT_SECONDS,
    )
    return None if result.returncode else Path(result.stdout.strip()).resolve().parent


def list_library_directories() -> list[Path]:
    """Return the library directories in LD_LIBRARY_PATH, which `module load` sets."""
    paths = map(Path, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
    return [path for path in paths if path.is_absolute() and path.name in ("lib", "lib64")]


def list_toolchain_paths() -> set[Path]:
    """Return the files and directories that the tools need."""
    home = Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 (a uid may have no home)
    home_prefixes = {home, home / ".local"}
    paths = set(find_tools().values())
    for directory in list_library_directories():
        is_in_home = directory.resolve().parent in home_prefixes
        paths.update(directory.glob("lib*.so*") if is_in_home else [directory])
    for directory in {path.parent for path in find_tools().values()}:
        prefix = directory.parent
        if directory.name != "bin" or str(directory) in SYSTEM_PATH:
            continue
        if prefix in home_prefixes:
            patterns = _HOME_PREFIX_PATTERNS
        else:
            patterns = _PREFIX_PATTERNS + _GO_PATTERNS * (prefix / "pkg/tool").is_dir()
        paths.update(path for pattern in patterns for path in prefix.glob(pattern))
    return paths


@cache
def create_wrapper_scripts() -> dict[str, bytes]:
    """Return, by tool, a script that starts a tool which is outside the system directories.

    Without /proc, a program cannot find its own path, nor the dynamic linker its `$ORIGIN`.
    """
    scripts = {}
    for tool, path in find_tools().items():
        is_system_tool = str(path.parent) in SYSTEM_PATH
        if tool in JAVA_TOOLS or (is_system_tool and tool not in _EXTRA_ARGUMENTS):
            continue
        alias = path.with_name(tool)  # clang++ is a link to clang, which reads argv[0]
        program = alias if path.parent.name == "bin" and alias.resolve() == path else path
        variables = {"LD_ORIGIN_PATH": path.parent}
        if tool == "go":
            variables["GOROOT"] = path.parents[1]
        exports = "".join(f"export {k}={shlex.quote(str(v))}\n" for k, v in variables.items())
        command = shlex.join([str(program), *_EXTRA_ARGUMENTS.get(tool, [])])
        scripts[tool] = os.fsencode(f'#!/bin/sh\n{exports}exec {command} "$@"\n')
    return scripts
