"""Finds the Python or JavaScript program that implements the protocol without an SDK."""

import posixpath
import re
from pathlib import PurePosixPath

from more_itertools import map_reduce

from orchestrator.submissions.build_spec import Files
from orchestrator.submissions.languages.source_text import is_test_path

# By suffix. With -u, a Python reply needs no flush, as in a terminal.
INTERPRETERS = {".py": ("python3", "-u"), **dict.fromkeys((".js", ".mjs", ".cjs"), ("node",))}
_IMPORT_PATTERN = re.compile(
    rb"^[ \t]*+(?:from|import)\b.*+|\b(?:require\(|from )[\"'`].*+", re.MULTILINE
)
_INPUT_PATTERN = re.compile(rb"\bstdin\b|\binput\(\)|\bfileinput\b|(?:\bopen|readFileSync)\(0\b")
_TYPE_FIELD_PATTERN = re.compile(rb"""["']type["']|\.type\b""")
_MAX_SCRIPT_COUNT = 200


def list_protocol_scripts(files: Files) -> list[str]:
    """List the scripts that no other imports, and that read stdin and a request's `type`."""
    scripts = [n for n in files if PurePosixPath(n).suffix in INTERPRETERS and not is_test_path(n)]
    if len(scripts) > _MAX_SCRIPT_COUNT:
        return []
    scripts_by_stem = map_reduce(scripts, lambda name: PurePosixPath(name).stem.encode())
    imports = {
        name: {
            imported
            for word in re.findall(rb"[\w-]++", b" ".join(_IMPORT_PATTERN.findall(files[name])))
            for imported in scripts_by_stem.get(word, ())
            if imported != name
        }
        for name in scripts
    }
    input_readers = {name for name in scripts if _INPUT_PATTERN.search(files[name])}
    type_readers = {name for name in scripts if _TYPE_FIELD_PATTERN.search(files[name])}
    programs = []
    for root in sorted(set(scripts).difference(*imports.values())):
        reachable = [root]
        for name in reachable:  # breadth-first: the loop appends
            reachable += imports[name].difference(reachable)
        if input_readers.intersection(reachable) and type_readers.intersection(reachable):
            programs.append(root)
    return programs


def find_script_command(files: Files) -> list[str] | None:
    """Return the argv of the only protocol script, unless a launcher passes arguments to it."""
    scripts = list_protocol_scripts(files)
    if len(scripts) != 1:
        return None
    [script] = scripts
    argument_pattern = re.escape(posixpath.basename(script).encode()) + rb"""["']?[ \t]++[\w-]"""
    if any(
        re.search(argument_pattern, content)
        for name, content in files.items()
        if name.endswith((".sh", ".bat", "package.json"))
    ):
        return None
    return [*INTERPRETERS[PurePosixPath(script).suffix], f"./{script}"]
