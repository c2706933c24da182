"""Extracts the package, imports and top-level types of a Java source file."""

import posixpath
import re

from msgspec import Struct

from orchestrator.submissions.file_names import restore_file_name
from orchestrator.submissions.languages.source_text import (
    C_NON_CODE_PATTERN,
    strip_comments_and_strings,
)

_PACKAGE_PATTERN = re.compile(r"\bpackage\s++([\w$.]{1,200}+)")
_IMPORT_PATTERN = re.compile(r"\bimport\s++([\w$.*]{1,300}+)\s*+;")
_MAX_WILDCARD_IMPORTS = 100
_NAME_PATTERN = re.compile(r"[\w$]++(?:\s*+\.\s*+[\w$]++)*+")
_TOKEN_PATTERN = re.compile(
    r"""[{};] | \b(?:public|abstract)\b | \bvoid\s++main\s*+\(
    | (?<![.\w$])(?:class|interface|enum|record)\s++(?P<type>[\w$]{1,200}+)
      (?:\s*+<[^<>{}]*+>)?(?:\s++extends\s++(?P<base>[\w$.]++))?""",
    re.VERBOSE,
)


class JavaType(Struct):
    """A top-level class, interface, enum or record."""

    name: str
    base: str
    is_public: bool
    is_abstract: bool
    has_main: bool = False


class JavaFile(Struct, eq=False):
    file: str
    content: bytes
    package: str
    types: list[JavaType]
    names: set[str]  # all simple and qualified names
    imports: dict[str, str]  # qualified names of single-type imports, by simple name
    visible_packages: list[str]  # its package, then the wildcard imports

    def qualify_name(self, name: str) -> str:
        return f"{self.package}.{name}" if self.package else name

    def get_staged_path(self) -> str:
        """Return the path that javac requires: the package directory and the public class name."""
        primary_type = next(
            (java_type for java_type in self.types if java_type.is_public), self.types[0]
        )
        return self.qualify_name(primary_type.name).replace(".", "/") + ".java"


def parse_java_file(file: str, content: bytes) -> JavaFile:
    code = strip_comments_and_strings(content, C_NON_CODE_PATTERN)
    types: list[JavaType] = []
    modifiers: set[str] = set()
    depth, is_compact = 0, False
    for token in _TOKEN_PATTERN.finditer(code):
        if token[0] in "{};":
            depth += {"{": 1, "}": -1, ";": 0}[token[0]]
            modifiers.clear()
        elif token["type"] and depth == 0:
            base = token["base"] or ""
            types.append(
                JavaType(token["type"], base, "public" in modifiers, "abstract" in modifiers)
            )
        elif token[0].startswith("void") and depth == 1 and types:
            types[-1].has_main = True
        elif token[0].startswith("void") and depth == 0:
            is_compact = True
        else:
            modifiers.add(token[0])
    # A compact source file (Java 25) declares one class, which is named after the file.
    if is_compact and not _PACKAGE_PATTERN.search(code):
        stem = posixpath.splitext(restore_file_name(posixpath.basename(file)))[0]
        class_name = re.sub(r"\W|^(?=\d)", "_", stem[:100], flags=re.ASCII)
        if any(java_type.name == class_name for java_type in types):
            class_name += "_"
        types = [JavaType(class_name, "", is_public=True, is_abstract=False, has_main=True)]
    package = match[1].strip(".") if (match := _PACKAGE_PATTERN.search(code)) else ""
    names = {"".join(name.split()) for name in set(_NAME_PATTERN.findall(code))}
    imported = _IMPORT_PATTERN.findall(code)
    imports = {name.rpartition(".")[2]: name for name in imported if not name.endswith("*")}
    wildcard_packages = [name[:-2] for name in imported if name.endswith(".*")][
        :_MAX_WILDCARD_IMPORTS
    ]
    return JavaFile(file, content, package, types, names, imports, [package, *wildcard_packages])


def find_class_root(class_file: str, source: bytes) -> str:
    """Return the class path directory of `class_file`, given the content of its `source`."""
    package = parse_java_file(class_file, source).package.replace(".", "/")
    directory = posixpath.dirname(f"./{class_file}")
    return directory.removesuffix(f"/{package}")
