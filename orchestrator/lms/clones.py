"""A directory of git clones with a common prefix: `ASSIGNMENT-USERNAME` or `ASSIGNMENT-TEAM`."""

import re
from collections.abc import Collection

from more_itertools import map_reduce
from msgspec.structs import replace

from orchestrator.lms.download import (
    Attempt,
    Download,
    ParsedItems,
    Unmatched,
    find_wrapper_directory,
)
from orchestrator.lms.roster import Roster
from orchestrator.submissions.archives import ArchiveEntry


def matches_entry(name: str) -> bool:
    return "/" in name


def parse_download(download: Download) -> ParsedItems:
    entries = download.entries
    wrapper = find_wrapper_directory(entries)
    inner_entries = [replace(e, name=e.name.removeprefix(wrapper)) for e in entries]
    if wrapper and _has_several_clones(inner_entries):
        entries = inner_entries
    yield from (Unmatched(e.name, "it is not a directory") for e in entries if "/" not in e.name)
    clones = map_reduce(
        (entry for entry in entries if "/" in entry.name),
        lambda entry: entry.name.partition("/")[0],
        lambda entry: replace(entry, name=entry.name.partition("/")[2]),
    )
    prefix = _find_common_prefix(clones)
    for name, files in clones.items():
        suffix = name.removeprefix(prefix)
        if group := _find_group(name, prefix, download.roster) if download.roster else suffix:
            yield Attempt(name, group, files)
        else:
            yield Unmatched(name, f"{suffix!r} is no group, id or username on the roster")


def _has_several_clones(entries: list[ArchiveEntry]) -> bool:
    names = {entry.name.partition("/")[0] for entry in entries if "/" in entry.name}
    return len(names) > 1 and bool(_find_common_prefix(names))


def _find_common_prefix(names: Collection[str]) -> str:
    """Return the prefix, through a separator, that most of `names` share."""
    prefixes = [name[: match.end()] for name in names for match in re.finditer("[-_]", name)]
    shared = [prefix for prefix in set(prefixes) if 2 * prefixes.count(prefix) > len(names)]
    # Keep `team-` in `hw-team-7`.
    shared = [p for p in shared if not re.search(r"(?i)(^|[-_])(team|group)[-_]$", p)]
    return max(shared, key=lambda prefix: (prefixes.count(prefix), len(prefix)), default="")


def _find_group(name: str, prefix: str, roster: Roster) -> str | None:
    """Match the longest suffix of `name` that omits no more than `prefix`."""
    prefix = prefix if name.startswith(prefix) else ""
    for start in [0, *(match.end() for match in re.finditer("[-_]", prefix))]:
        if group := roster.find_group_by_key(name[start:]):
            return group
    return None
