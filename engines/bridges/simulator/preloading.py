"""Selects the public modules that a supervisor can import once, for all of its seats."""

import ast
import posixpath
from collections.abc import Collection, Iterator, Mapping

from engines.bridges.simulator.public_files import list_imported_files, parse_source

# Calls and decorators that read no file, clock or random generator.
_PURE_CALLABLES = """
    NamedTuple NewType TypeVar abstractmethod auto cache cached_property classmethod dataclass dict
    field float frozenset int len list lru_cache namedtuple property range set setter staticmethod
    total_ordering tuple unique
"""


def select_preloadable_files(
    files: Mapping[str, bytes], standard_modules: Collection[str]
) -> dict[str, bytes]:
    """Return the modules that only declare names, and import only others and `standard_modules`."""
    sources = {path: content for path, content in files.items() if path.endswith(".py")}
    local_names = {path.partition("/")[0].removesuffix(".py") for path in sources}
    importable_names = {*standard_modules, *local_names}
    imported_paths = {
        path: set(list_imported_files(path, source, sources))
        for path, source in sources.items()
        if all(part.isidentifier() for part in posixpath.splitext(path)[0].split("/"))
        and all(_is_pure(node, importable_names) for node in _walk_executed(parse_source(source)))
    }
    selected = set(imported_paths)
    while excluded := {path for path in selected if imported_paths[path] - selected}:
        selected -= excluded
    return {path: sources[path] for path in sorted(selected)}


def _walk_executed(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes that an import can evaluate: all but the bodies of functions."""
    yield node
    body = node.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else []
    for child in ast.iter_child_nodes(node):
        if child not in body:
            yield from _walk_executed(child)


def _is_pure(node: ast.AST, importable_names: Collection[str]) -> bool:
    match node:
        case ast.Import(names=aliases):
            return all(alias.name.partition(".")[0] in importable_names for alias in aliases)
        case ast.ImportFrom(module=str(module), level=0):
            return module.partition(".")[0] in importable_names
        case ast.Name(id="__file__" | "__path__") | ast.Attribute(attr="environ" | "argv" | "path"):
            return False
        case ast.Try() | ast.While():  # such as an optional import of a submission's module
            return False
        case ast.Call(func=function):
            return _is_pure_callable(function)
        case ast.FunctionDef(decorator_list=decorators) | ast.ClassDef(decorator_list=decorators):
            return all(isinstance(d, ast.Call) or _is_pure_callable(d) for d in decorators)
    return True


def _is_pure_callable(node: ast.expr) -> bool:
    return getattr(node, "id", getattr(node, "attr", "")) in _PURE_CALLABLES.split()
