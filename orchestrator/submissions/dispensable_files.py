"""Identifies dependencies, build output and documents, which are not a group's own code."""

import posixpath
import re
from collections.abc import Collection

from orchestrator.submissions.build_spec import MANIFEST_PATTERN

_THIRD_PARTY_PATTERN = re.compile(
    r"(^|/)(node_modules|site-packages|\.mvn|\.m2|_deps|cmake-build-[^/]*+)/"
)
_OUTPUT_PATTERN = re.compile(r"(^|/)(target|build|out|dist)/")
_DOCUMENT_PATTERN = re.compile(r"\.(pdf|pptx?|docx?|key|odp|mp4|mov|mkv|webm)$", re.IGNORECASE)
_NODE_PACKAGE_PATTERN = re.compile(r"(^|/)node_modules/")
_SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs")


def is_third_party(name: str) -> bool:
    """Return whether a package manager or a build tool wrote the file `name`."""
    return bool(_THIRD_PARTY_PATTERN.search(name))


def list_node_packages(names: Collection[str]) -> set[str]:
    """List the files under `node_modules` if the submission can be a Node.js program."""
    packages = set(filter(_NODE_PACKAGE_PATTERN.search, names))
    own_files = [posixpath.basename(name) for name in names if name not in packages]
    has_script = any(name.endswith(_SCRIPT_SUFFIXES) for name in own_files)
    return packages if has_script and any(map(MANIFEST_PATTERN.fullmatch, own_files)) else set()


def list_dispensable_files(names: Collection[str]) -> set[str]:
    """List the files to omit from a submission that exceeds a size limit."""
    # A wrapper directory may itself be named `build` or `out`.
    root_length = len(posixpath.commonpath(map(posixpath.dirname, names)))
    return {
        name
        for name in names
        if is_third_party(name)
        or _DOCUMENT_PATTERN.search(name)
        or _OUTPUT_PATTERN.search(name[root_length:])
    } - list_node_packages(names)
