"""Lists the third-party imports of a Python player, without running or compiling its source."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping

MAX_IMPORTS = 300
_MAX_NAME_LENGTH = 200
_IMPORT_PATTERN = re.compile(
    r"""(?:^|[;:])[ \t]*+(?:from[ \t]++(?P<module>[\w.]++)[ \t]++)?import\b[ \t]*+
    (?:\((?P<list>[^()]*+)|(?P<line>[^\n;#]*+))""",
    re.MULTILINE | re.VERBOSE,
)
_ATTRIBUTE_PATTERN = re.compile(r"(?<![\w.])(\w++)\.(\w++)")
_COMMENT_PATTERN = re.compile(r"#[^\n]*+")
# No component starts with two underscores: importing `__main__` would run a program.
_VALID_NAME_PATTERN = re.compile(r"(?!__)[A-Za-z_]\w*+(?:[.:](?!__)[A-Za-z_]\w*+)*+", re.ASCII)
_RESERVED_NAMES = {"engines", "orchestrator", "sandbox", "sitecustomize", "usercustomize"}


def list_package_imports(files: Mapping[str, bytes], entry_modules: Iterable[str]) -> list[str]:
    """List the third-party imports of `trace_imports` that are valid to import before a fork."""
    excluded = _RESERVED_NAMES | sys.stdlib_module_names
    imports = [
        name
        for name in trace_imports(files, entry_modules)[0]
        if re.split("[.:]", name)[0] not in excluded
        and len(name) <= _MAX_NAME_LENGTH
        and _VALID_NAME_PATTERN.fullmatch(name)
    ]
    return sorted(imports, key=lambda name: ":" in name)[:MAX_IMPORTS]


def trace_imports(
    files: Mapping[str, bytes], entry_modules: Iterable[str]
) -> tuple[list[str], list[str]]:
    """Return the external imports and the source files that are reachable from `entry_modules`.

    An import is "MODULE" or "MODULE:ATTRIBUTE". A name that matches any file or directory in
    `files` is treated as a local module.
    """
    local_names = {part.removesuffix(".py") for path in files for part in path.split("/")}
    unvisited: dict[str, list[str]] = {}
    for path in sorted(files):
        if path.endswith(".py"):
            module_path = path.removesuffix(".py").removesuffix("/__init__")
            unvisited.setdefault(module_path.rpartition("/")[2], []).append(path)

    imports: dict[str, None] = {}
    paths = []
    pending = [".__init__", *(f".{module}" for module in entry_modules)]
    for name in pending:
        parts = re.split("[.:]", name)
        if parts[0] and parts[0] not in local_names:
            imports[name] = None
            continue
        for part in parts:
            for path in unvisited.pop(part, []):
                paths.append(path)
                pending += dict.fromkeys(_parse_imports(files[path].decode("utf-8-sig", "replace")))
    return list(imports), paths


def _parse_imports(source: str) -> Iterator[str]:
    source = _COMMENT_PATTERN.sub("", re.sub(r"\r\n?", "\n", source)).replace("\\\n", " ")
    aliases = {}
    for statement in _IMPORT_PATTERN.finditer(source):
        if module := statement["module"]:
            yield module
        for clause in (statement["list"] or statement["line"] or "").split(","):
            match clause.split():
                case [name] | [name, "as", _] if module:
                    yield f"{module}:{name}"
                case [name]:
                    package = name.partition(".")[0]
                    aliases[package] = package
                    yield name
                case [name, "as", alias]:
                    aliases[alias] = name
                    yield name
    # After `import scipy`, the expression `scipy.stats` imports that subpackage lazily.
    for access in _ATTRIBUTE_PATTERN.finditer(_IMPORT_PATTERN.sub(" ", source)):
        if access[1] in aliases:
            yield f"{aliases[access[1]]}:{access[2]}"
