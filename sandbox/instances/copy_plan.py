"""Decide which of a submission's files each seat copies, and which it links read-only."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from sandbox import limits
from sandbox.control_protocol import CopyPlan
from sandbox.instances.program import WorkingDirectory

_PAGE_BYTES = 4096
_LINKED_SUFFIXES = (".a", ".class", ".jar", ".o", ".so")


def create_copy_plan(
    file_sizes: Mapping[str, int], layout: WorkingDirectory, seat_count: int
) -> CopyPlan | None:
    """Return the plan for each of `seat_count` seats, or None if the root has too many entries."""
    children: dict[str, set[str]] = defaultdict(set)
    for path in file_sizes:
        while path and path not in children[parent := posixpath.dirname(path)]:
            children[parent].add(path)
            path = parent
    group_share = limits.GROUP_SCRATCH_BYTES // 2 // seat_count
    # A link or a directory may take a page too.
    max_entries = min(limits.COPIED_ENTRIES, group_share // _PAGE_BYTES)
    if len(children[""]) > max_entries:
        return None
    source_parents = dict.fromkeys(
        posixpath.join(*parent.parts or [""])
        for source in layout.sources
        for parent in PurePosixPath(source).parents
    )
    directories, entries = [], sorted(children[""])
    pending = [*sorted(filter(None, source_parents), key=len), *entries]
    for path in pending:  # the player's directories, then breadth-first: the loop appends
        is_generated = posixpath.basename(path).startswith((".tourney", "__pycache__"))
        if (
            path in children
            and path in entries
            and path not in directories
            and not is_generated
            and len(entries) + len(children[path]) <= max_entries
        ):
            directories.append(path)
            entries += sorted(children[path])
            pending += sorted(children[path])

    copied: dict[str, int] = {}
    remaining_bytes = min(limits.COPIED_BYTES, group_share // 2)
    for size, path in sorted((file_sizes[path], path) for path in entries if path in file_sizes):
        if size <= remaining_bytes and not path.endswith(_LINKED_SUFFIXES):
            copied[path] = size
            remaining_bytes -= size
        elif path.endswith(".log"):  # starts empty, since a link is read-only
            copied[path] = 0
    links = [path for path in entries if path not in copied and path not in directories]

    current = layout.path if layout.path in directories else ""
    aliases: dict[str, str] = {}
    for parent in source_parents:
        for target in sorted(children[parent]):
            path = posixpath.join(current, posixpath.basename(target))
            if path not in children[current] and not _is_module(target, file_sizes):
                aliases.setdefault(path, target)
    if layout.spellings:
        targets = {path: path for paths in children.values() for path in paths} | aliases
        for path, target in _resolve_spellings(layout.spellings, ["", *directories], targets):
            if path not in targets and not _is_module(target, file_sizes):
                aliases[path] = target
    alias_list = list(aliases.items())[: max_entries // 4]
    return CopyPlan(directories, list(copied.items()), links, alias_list, current)


def _is_module(path: str, file_sizes: Mapping[str, int]) -> bool:
    """Return whether `path` is importable: its alias on `sys.path` could shadow a module."""
    return path.endswith(".py") or f"{path}/__init__.py" in file_sizes


def _resolve_spellings(
    spellings: Sequence[str], directories: list[str], targets: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """Yield (path, target) for each spelling that matches exactly one target from a directory."""
    targets_by_key: dict[str, set[str]] = defaultdict(set)
    for path, target in targets.items():
        targets_by_key[path.lower()].add(target)
    for directory in directories:
        for name in spellings:
            key = posixpath.normpath(posixpath.join(directory, name.replace("\\", "/"))).lower()
            if len(matches := targets_by_key[key]) == 1:
                yield posixpath.join(directory, name), min(matches)
