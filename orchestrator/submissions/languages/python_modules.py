"""Resolves the imports and base classes of a Python submission without executing it."""

import posixpath
import re

from msgspec import Struct, field

from orchestrator.errors import InvalidSubmissionError
from orchestrator.submissions.build_spec import Files
from orchestrator.submissions.languages.source_text import (
    PYTHON_NON_CODE_PATTERN,
    strip_comments_and_strings,
)

_STATEMENT_PATTERN = re.compile(
    r"""^[ \t]*+class[ \t]++(?P<cls>\w++)[ \t]*+(?:\[[^][()]*+\])?(?:\((?P<bases>[^()]*+))?
    | ^[ \t]*+(?:async[ \t]++)?def[ \t]++(?P<function>\w++)
    | ^(?P<main_guard>if[ \t(]++__name__[ \t]*+==)
    | ^[ \t]*+(?P<block>try|except|finally|if|elif|else|with|for|while)\b
    | ^(?P<alias>\w++)[ \t]*+=[ \t]*+(?:(?P<value>[\w.]++)[ \t]*+$)?
    | (?:^|[;:])[ \t]*+(?:from[ \t]++(?P<module>[\w.]{1,300}+)[ \t]++)?
      import\b[ \t]*+(?P<names>\([^()]*+\)|[\w.,* \t]++)""",
    re.MULTILINE | re.VERBOSE,
)
_MAX_NAMES, _MAX_IMPORT_DEPTH = 200_000, 100


class PythonClass(Struct, eq=False):
    file: str
    name: str
    traits: set[str]  # the SDK classes that it extends and the adapters' markers that it defines
    bases: list["PythonClass"] = []
    is_conditional: bool = False  # defined inside a module-level `try`, `if` or `with`


class PythonModule(Struct, eq=False):
    names: dict[str, "PythonClass | str"] = {}  # a string is an imported dotted name
    imports: set[str] = field(default_factory=set)


class ModuleIndex:
    def __init__(self, files: Files, sdk_classes: set[str], markers: set[str]) -> None:
        self.files, self.sdk_classes, self.markers = files, sdk_classes, markers
        self.sources = {name for name in files if name.lower().endswith(".py")}
        self.modules: dict[str, PythonModule] = {}
        self.depth = self.name_count = 0

    def get_module(self, file: str) -> PythonModule:
        """Return the names that the statements of `file` bind, evaluated in source order."""
        if file in self.modules or self.depth > _MAX_IMPORT_DEPTH:
            return self.modules.get(file) or PythonModule()
        module = self.modules[file] = PythonModule()
        self.depth += 1
        current_class, scope_indent = None, None  # of the enclosing class, function or main guard
        code = strip_comments_and_strings(self.files[file], PYTHON_NON_CODE_PATTERN)
        for match in _STATEMENT_PATTERN.finditer(code):
            if match["alias"]:  # may be a keyword argument in column 0, so it ends no scope
                value = match["value"] or ""
                module.names[match["alias"]] = value and self._resolve_name(value, file)
                continue
            indent = len(match[0]) - len(match[0].lstrip(" \t"))
            starts_line = match.start() == 0 or code[match.start() - 1] == "\n"
            if scope_indent is not None and starts_line and indent <= scope_indent:
                current_class, scope_indent = None, None
            if match["names"]:
                for item in match["names"].strip("()").split(","):
                    if words := item.split():
                        names = self._record_import(file, match["module"], words[0], words[-1])
                        if scope_indent is None:
                            _bind_names(module, names, is_conditional=indent > 0)
            elif scope_indent is not None:
                if current_class and match["function"] in self.markers:
                    current_class.traits.add(match["function"])
            elif match["cls"]:
                current_class = self._define_class(file, match["cls"], match["bases"] or "")
                current_class.is_conditional, scope_indent = indent > 0, indent
                # In `except ImportError:`, a stub must not replace the imported class.
                if self._is_sdk_copy(file, match["cls"], match["bases"] or ""):
                    module.names[match["cls"]] = match["cls"]
                elif not (indent and match["cls"] in module.names and not current_class.traits):
                    module.names[match["cls"]] = current_class
            elif match["function"] or match["main_guard"]:
                scope_indent = indent
        self.depth -= 1
        return module

    def _is_sdk_copy(self, file: str, name: str, bases: str) -> bool:
        """Return whether the class is a game's SDK class, in a submitted copy of its file."""
        if name not in self.sdk_classes:
            return False
        base = self._resolve_name(bases.partition("[")[0].strip(), file)
        if isinstance(base, PythonClass):
            return base.file.endswith("engines/sdk.py")
        return base == "engines.sdk.Player"

    def _define_class(self, file: str, name: str, bases: str) -> PythonClass:
        cls = PythonClass(file, name, set())
        for expression in bases.split(","):
            base = self._resolve_name(expression.partition("[")[0].strip(), file)
            if isinstance(base, PythonClass):
                cls.traits |= base.traits
                cls.bases.append(base)
            else:
                cls.traits |= self.sdk_classes & {base.rpartition(".")[2]}
        return cls

    def _record_import(
        self, file: str, source: str | None, name: str, alias: str
    ) -> dict[str, PythonClass | str]:
        """Record one import of `file`, and return the names that it binds."""
        self._count_names(1)
        module = self.modules[file]
        if source is None:
            module.imports.add(name)
            return {alias: name}
        dotted_name = source + name if source.endswith(".") else f"{source}.{name}"
        module.imports.update((source, dotted_name))
        if name != "*":
            return {alias: self._lookup_dotted_name(dotted_name, file)}
        module_file = self.locate_module(source, file)
        names = dict(self.get_module(module_file).names) if module_file else {}
        self._count_names(len(names))
        return names

    def _resolve_name(self, expression: str, file: str) -> PythonClass | str:
        first_component, dot, rest = expression.partition(".")
        bound = self.modules[file].names.get(first_component, first_component)
        return (
            self._lookup_dotted_name(bound + dot + rest, file) if isinstance(bound, str) else bound
        )

    def _lookup_dotted_name(self, dotted_name: str, file: str) -> PythonClass | str:
        self._count_names(1)
        dotted_name = dotted_name[-500:]
        source, dot, name = dotted_name.rpartition(".")
        module_file = dot and self.locate_module(
            source if source.strip(".") else source + dot, file
        )
        return (
            self.get_module(module_file).names.get(name, dotted_name)
            if module_file
            else dotted_name
        )

    def _count_names(self, count: int) -> None:
        self.name_count += count
        if self.name_count > _MAX_NAMES:
            raise InvalidSubmissionError(
                f"the Python files import or define more than {_MAX_NAMES:,} names"
            )

    def locate_module(self, module: str, importer: str) -> str | None:
        """Return the file of `module`, searching from the directory of `importer` upward."""
        path = module.lstrip(".").replace(".", "/")
        directories = importer.split("/")[:-1]
        parent_levels = max(0, len(module) - len(path) - 1)
        for depth in range(len(directories) - parent_levels, -1, -1):
            base = posixpath.join(*directories[:depth], path)
            for file in (posixpath.join(base, "__init__.py"), base + ".py"):
                if file in self.sources and file != importer:
                    return file
        return None


def _bind_names(
    module: PythonModule, names: dict[str, PythonClass | str], is_conditional: bool
) -> None:
    """Bind `names`, except that an unresolved conditional import does not replace a class."""
    for name, value in names.items():
        is_fallback = is_conditional and isinstance(value, str)
        if not (is_fallback and isinstance(module.names.get(name), PythonClass)):
            module.names[name] = value
