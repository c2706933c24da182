"""Finds the simulator's files that a module imports, and checks `Simulator.public`."""

import ast
import posixpath
import warnings
from collections.abc import Collection, Iterator

from engines.bridges.simulator.declaration import GlueError, Simulator
from engines.simulator_tree import SIMULATOR_TREE


def parse_source(source: bytes) -> ast.Module:
    """Parse `source`. One with a syntax error counts as empty: importing it reports the error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def list_imported_files(path: str, source: bytes, paths: Collection[str]) -> list[str]:
    """List the members of `paths` that the top-level imports of the module at `path` execute."""
    modules = [posixpath.dirname(path)]
    for statement in _list_import_statements(parse_source(source)):
        if isinstance(statement, ast.Import):
            modules += [alias.name.replace(".", "/") for alias in statement.names]
            continue
        package = path.split("/")[: -statement.level] if statement.level else []
        package += statement.module.split(".") if statement.module else []
        modules += ["/".join([*package, alias.name]) for alias in statement.names]
    prefixes = {
        "/".join(parts[: index + 1])
        for parts in (module.split("/") for module in modules)
        for index in range(len(parts))
    }
    files = {f"{prefix}{suffix}" for prefix in prefixes for suffix in (".py", "/__init__.py")}
    return sorted(files.intersection(paths) - {path})


def _list_import_statements(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif isinstance(child, ast.Try | ast.With | ast.ClassDef):
            yield from _list_import_statements(child)


def check_public_files(simulator: Simulator) -> None:
    """Raise `GlueError` if a seat could not import a public module."""
    files = simulator.read_trusted_files()
    tree = simulator.glue_directory / SIMULATOR_TREE
    if not files:
        raise GlueError(f"{tree} is missing or empty: copy the simulator there")
    public_paths = [path for path in files if simulator.is_public(path)]
    for pattern in simulator.public:
        if not any(simulator.matches_pattern(path, pattern) for path in public_paths):
            raise GlueError(f"`public` lists {pattern!r}, which matches no file in {tree}")
    for path in (path for path in public_paths if path.endswith(".py")):
        for imported in list_imported_files(path, files[path], files):
            if not simulator.is_public(imported):
                raise GlueError(f"{path} is in `public` and imports {imported}: add that as well")
