"""The default runtime of players: the host's Python, libraries and compilers."""

import hashlib
import os
import platform
import site
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from sandbox.host.toolchains import (
    JAVA_TOOLS,
    SYSTEM_PATH,
    list_library_directories,
    list_toolchain_paths,
)
from sandbox.host.toolchains import find_tools as find_tools

WRAPPER_DIRECTORY = "bin"  # in an instance's support directory
# A submission's own command that names one of these has its identity in the game ids, so adding a
# name changes ids. `toolchains` lists all the tools that a sandbox provides.
TOOLS = ["gcc", "g++", "make", "javac", "java", "node"]
_SYSTEM_PATTERNS = [
    "usr",
    "bin",
    "lib",
    "lib64",
    "etc/alternatives",
    "etc/ld.so.cache",
    "etc/java*",
]
_SYSTEM_PATTERNS += ["etc/crypto-policies"]
_PREFIX_ENTRIES = ["bin", "conf", "include", "lib", "lib64", "libexec", "pyvenv.cfg"]

# Applies to every runtime, including custom images.
ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "LOGNAME": "player",
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENSSL_CONF": os.devnull,
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "USER": "player",  # a seat's uid has no passwd entry
}


def build_environment(support_directory: str) -> dict[str, str]:
    """Return the supervisor's environment. `support_directory` is a path inside the sandbox."""
    tools = find_tools()
    java_directories = [tools[tool].parent for tool in JAVA_TOOLS if tool in tools]
    directories = [
        f"{support_directory}/{WRAPPER_DIRECTORY}",
        Path(sys.executable).parent,
        *(path for path in java_directories if str(path) not in SYSTEM_PATH),
        *SYSTEM_PATH,
        *(path.parent for path in tools.values()),
    ]
    # The host may override the OpenBLAS kernel selection to work around a CPU problem.
    environment = {k: value for k, value in os.environ.items() if k.startswith("OPENBLAS_")}
    if library_directories := list_library_directories():
        environment["LD_LIBRARY_PATH"] = ":".join(map(str, library_directories))
    return {
        **environment,
        **ENVIRONMENT,
        "LD_ORIGIN_PATH": str(Path(sys.executable).resolve().parent),
        "PATH": ":".join(dict.fromkeys(map(str, directories))),
        "PYTHONPATH": support_directory,
        "PYTHONUSERBASE": site.getuserbase(),
    }


def _iter_symlink_chain(path: Path) -> Iterator[Path]:
    """Yield `path` and each link that it resolves through."""
    yield path
    while path.is_symlink():
        yield (path := Path(os.path.normpath(path.parent.resolve() / path.readlink())))


def list_runtime_paths(hidden_paths: Iterable[Path]) -> list[str]:
    """Return the paths of the runtime, split so that none contains one of `hidden_paths`."""
    prefixes = {Path(sys.prefix), Path(sys.base_prefix), Path(sys.executable).resolve().parents[1]}
    roots = {path for pattern in _SYSTEM_PATTERNS for path in Path("/").glob(pattern)}
    roots |= {prefix / name for prefix in prefixes for name in _PREFIX_ENTRIES}
    roots |= {*list_toolchain_paths(), *_iter_symlink_chain(Path(sys.executable))}
    if site.ENABLE_USER_SITE:
        roots.add(Path(site.getusersitepackages()))
    outermost = [root for root in roots if root.exists() and roots.isdisjoint(root.parents)]
    resolved_paths = [path.resolve() for path in [*hidden_paths, Path(tempfile.gettempdir())]]
    return sorted(
        str(path) for root in outermost for path in _exclude_hidden_paths(root, resolved_paths)
    )


def _exclude_hidden_paths(path: Path, hidden_paths: list[Path]) -> Iterator[Path]:
    real_path = path.resolve()
    if real_path in hidden_paths or not real_path.exists():
        return
    if not any(real_path in hidden_path.parents for hidden_path in hidden_paths):
        yield path
        return
    for child in path.iterdir():
        # A bind mount follows symlinks, so skip those that leave this directory or enter a hidden
        # one.
        ancestors = child.resolve().parents
        if real_path in ancestors and not any(
            real_path in hidden_path.parents
            for hidden_path in hidden_paths
            if hidden_path in ancestors
        ):
            yield from _exclude_hidden_paths(child, hidden_paths)


def get_runtime_identity() -> str:
    return f"Python {platform.python_version()} on {platform.machine()}"


@cache
def get_tool_identity(tool: str) -> str:
    if tool not in find_tools():
        return f"{tool} missing"
    with find_tools()[tool].open("rb") as program:
        return f"{tool} {hashlib.file_digest(program, 'sha256').hexdigest()[:8]}"


def list_package_identities(modules: Iterable[str]) -> list[str]:
    """Return the name and version of each installed distribution that provides `modules`."""
    third_party = set(modules) - sys.stdlib_module_names
    return sorted(
        {
            package
            for module in third_party
            for package in _map_modules_to_packages().get(module, [])
        }
    )


@cache
def _map_modules_to_packages() -> dict[str, list[str]]:
    from importlib import metadata

    providers = metadata.packages_distributions()
    versions = {package.name: package.version for package in metadata.distributions()}
    return {
        module: [f"{name} {versions[name]}" for name in names]
        for module, names in providers.items()
    }
