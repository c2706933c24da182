"""Restores the names of a submission's files that were renamed on download or upload."""

import posixpath
import re
import sys

from more_itertools import map_reduce

from orchestrator.submissions.build_spec import MANIFEST_PATTERN, Files
from orchestrator.submissions.dispensable_files import is_third_party
from orchestrator.submissions.file_names import restore_file_name
from orchestrator.submissions.languages.source_text import is_test_path

_CODE_PATTERN = re.compile(r"\.(py|java|c|cc|cpp|cxx|h|hh|hpp|js|rs)$")
_COMMAND_FILE_NAMES = {"Makefile", "makefile", "CMakeLists.txt"}
_IMPORT_PATTERN = re.compile(rb"^[ \t]*+(?:from [\w.]++ )?import [\w., ]++", re.MULTILINE)
_QUOTED_NAME_PATTERN = re.compile(rb"""["'/]([\w. ()-]++)(?=["'])""")
_SUBCLASS_PATTERN = re.compile(rb"^class \w++\(", re.MULTILINE)


def restore_file_names(files: Files) -> Files:
    """Rename `helper-1.py` to `helper.py` if that file is missing, and another file requires it.

    A name is restored only from a single renamed file, and a file that is required under its
    current name is kept.
    """
    renamed_by_original = map_reduce(
        (name for name in files if not is_third_party(name)), _get_original_path
    )
    originals = {
        names[0]: original
        for original, names in renamed_by_original.items()
        if len(names) == 1 and original not in files
    }
    if not originals:
        return files
    file_names, modules, inherited_modules = _list_references(files)
    new_names = {}
    for name, original in originals.items():
        file_name = posixpath.basename(original)
        # An import by a script that only drives a player does not make the player's name matter.
        imports = inherited_modules if _SUBCLASS_PATTERN.search(files[name]) else modules
        is_required = file_name.encode() in file_names | imports
        if posixpath.basename(name).encode() not in file_names and (
            is_required or MANIFEST_PATTERN.fullmatch(file_name)
        ):
            new_names[name] = original
    return dict(sorted((new_names.get(name, name), content) for name, content in files.items()))


def remove_identical_copies(files: Files) -> Files:
    """Omit a file such as `Player (1).java` that equals the original beside it."""
    return {
        name: content
        for name, content in files.items()
        if (original := _get_original_path(name)) == name or files.get(original) != content
    }


def _get_original_path(path: str) -> str:
    directory, name = posixpath.split(path)
    return posixpath.join(directory, restore_file_name(name))


def _list_references(files: Files) -> tuple[set[bytes], set[bytes], set[bytes]]:
    """Return the file names in code, the imported files, and those imported beside a subclass."""
    file_names: set[bytes] = set()
    modules: set[bytes] = set()
    inherited_modules: set[bytes] = set()
    for name, content in files.items():
        file_name = restore_file_name(posixpath.basename(name))
        if file_name in _COMMAND_FILE_NAMES or MANIFEST_PATTERN.fullmatch(file_name):
            file_names.update(re.findall(rb"[\w.-]++", content))
        elif not _CODE_PATTERN.search(name) or is_test_path(name) or is_third_party(name):
            continue
        file_names.update(_QUOTED_NAME_PATTERN.findall(content))
        if name.endswith(".py"):
            words = set(re.findall(rb"\w++", b" ".join(_IMPORT_PATTERN.findall(content))))
            imported = {
                word + b".py" for word in words if word.decode() not in sys.stdlib_module_names
            } - {file_name.encode()}
            modules |= imported
            if _SUBCLASS_PATTERN.search(content):
                inherited_modules |= imported
    return file_names, modules, inherited_modules
