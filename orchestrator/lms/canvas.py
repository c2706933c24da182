"""Canvas: flat entries named `NAME[_LATE]_USERID_ATTACHMENTID_FILENAME`."""

import math
import re
from collections.abc import Iterator
from statistics import median

from more_itertools import map_reduce
from msgspec import Struct
from msgspec.structs import replace

from orchestrator.lms.download import Attempt, Download, ParsedItems, Unmatched, create_unknown_id
from orchestrator.lms.roster import Roster, split_words
from orchestrator.lms.spreadsheet import fold_text
from orchestrator.submissions.archives import ArchiveEntry
from orchestrator.submissions.file_names import strip_canvas_suffix

# A lookahead, because NAME and FILENAME may contain numbers too, so that matches overlap.
_IDS_PATTERN = re.compile(r"(?=_([0-9]{1,20})_([0-9]{1,20})_([^/]+)\Z)")
_TEXT_PATTERN = re.compile(r"[^/]*_[0-9]+_(text|link)\.html")
_ANONYMOUS_PATTERN = re.compile(r"(LATE_)?anon_[^_/]+_[0-9]+_[^/]+")


class _EntryName(Struct, frozen=True):
    """One way to split an entry's name."""

    name: str
    is_late: bool
    user_id: str
    attachment_id: int
    file_name: str


def matches_entry(name: str) -> bool:
    return bool(
        _split_name(name) or _TEXT_PATTERN.fullmatch(name) or _ANONYMOUS_PATTERN.fullmatch(name)
    )


def parse_download(download: Download) -> ParsedItems:
    splits = {entry.name: _split_name(entry.name) for entry in download.entries}
    known_ids = [each[0].attachment_id for each in splits.values() if len(each) == 1]
    typical_id = median(known_ids) if known_ids else None
    files: list[tuple[_EntryName, ArchiveEntry]] = []
    for entry in download.entries:
        if candidates := splits[entry.name]:
            files.append((_select_split(candidates, download.roster, typical_id), entry))
        else:
            yield Unmatched(entry.name, _describe_unusable_entry(entry.name))
    files_by_user = map_reduce(files, lambda pair: (pair[0].name, pair[0].user_id))
    users_by_name = map_reduce(files_by_user, lambda key: key[0])
    for (name, user_id), user_files in files_by_user.items():
        if download.roster is None:
            is_unique = name and len(users_by_name[name]) == 1
            yield _create_attempt(name if is_unique else f"{name or 'user'}-{user_id}", user_files)
        elif student := download.roster.find_student(user_id):
            yield _create_attempt(student.group, user_files)
        else:
            yield from (create_unknown_id(entry.name, user_id) for _, entry in user_files)


def _split_name(entry_name: str) -> list[_EntryName]:
    splits = list(_iter_splits(entry_name)) if "/" not in entry_name else []
    return [split for split in splits if split.is_late][:1] or splits


def _iter_splits(entry_name: str) -> Iterator[_EntryName]:
    for match in _IDS_PATTERN.finditer(entry_name):
        prefix = entry_name[: match.start()]
        name = re.sub(r"(^|_)LATE$", "", prefix)
        if re.fullmatch(r"[\w-]*", name) and name != "anon":
            yield _EntryName(name, name != prefix, match[1], int(match[2]), match[3])


def _select_split(
    candidates: list[_EntryName], roster: Roster | None, typical_id: float | None
) -> _EntryName:
    """Disambiguate by the roster, and then by the magnitude of the other attachment ids."""

    def compute_preference(split: _EntryName) -> tuple[bool, bool, float]:
        student = roster.find_student(split.user_id) if roster else None
        words = [fold_text(student.group), *split_words(student.name)] if student else []
        has_same_name = any(word in fold_text(split.name) for word in words)
        magnitude = math.log1p(split.attachment_id)
        closeness = magnitude if typical_id is None else -abs(magnitude - math.log1p(typical_id))
        return student is not None, has_same_name, closeness

    return max(candidates, key=compute_preference)


def _describe_unusable_entry(entry_name: str) -> str:
    if _ANONYMOUS_PATTERN.fullmatch(entry_name):
        return "it has no user id; turn off anonymous grading, and download again"
    if _TEXT_PATTERN.fullmatch(entry_name):
        return "it is a text or URL entry, not a file upload"
    return "expected a name like NAME_USERID_ATTACHMENTID_FILENAME"


def _create_attempt(group: str, files: list[tuple[_EntryName, ArchiveEntry]]) -> Attempt:
    """Create one user's attempt. Of two files with one name, the loader keeps the later one."""
    files = sorted(files, key=lambda pair: pair[0].attachment_id)
    return Attempt(
        label=files[0][1].name,
        group=group,
        entries=[replace(entry, name=split.file_name) for split, entry in files],
        is_late=any(split.is_late for split, _ in files),
        sequence_number=files[-1][0].attachment_id,
        original_names={s.file_name: strip_canvas_suffix(s.file_name) for s, _ in files},
    )
