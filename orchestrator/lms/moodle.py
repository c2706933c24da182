"""Moodle: entries named `NAME_NUMBER_assignsubmission_file/PATH`.

NUMBER is a student's participant number in this assignment, or a team's group id.
"""

import re
from collections import defaultdict

from more_itertools import longest_common_prefix, map_reduce
from msgspec.structs import replace

from orchestrator.lms.download import Attempt, Download, ParsedItems, Unmatched
from orchestrator.lms.roster import Roster, create_personal_group_name, split_words
from orchestrator.submissions.archives import ArchiveEntry

_ENTRY_PATTERN = re.compile(
    r"(?P<name>[^/]*?)(?:_(?P<number>[0-9]+))?_assignsubmission_(?P<plugin>[a-z]+)"
    r"(?:_/|/|_)(?P<path>.+)",
    re.DOTALL,
)
_Submitter = tuple[str, str]  # NAME and NUMBER


def matches_entry(name: str) -> bool:
    return bool(_ENTRY_PATTERN.fullmatch(name))


def parse_download(download: Download) -> ParsedItems:
    files: dict[_Submitter, list[ArchiveEntry]] = defaultdict(list)
    for entry in download.entries:
        if not (match := _ENTRY_PATTERN.fullmatch(entry.name)):
            yield Unmatched(entry.name, "expected a name like NAME_NUMBER_assignsubmission_file")
        elif match["plugin"] != "file":
            yield Unmatched(entry.name, f"its type is {match['plugin']}, not a file upload")
        elif not match["number"]:
            yield Unmatched(entry.name, "its submitter is in no Moodle group")
        else:
            files[match["name"], match["number"]].append(replace(entry, name=match["path"]))
    groups = _match_groups(list(files), download.roster) if download.roster else _name_groups(files)
    for (name, number), entries in files.items():
        if group := groups[name, number]:
            yield Attempt(f"{name}_{number}", group, entries)
        else:
            reason = f"the roster has neither the group {name!r} nor that student with id {number}"
            yield Unmatched(f"{name}_{number}", reason)


def _match_groups(submitters: list[_Submitter], roster: Roster) -> dict[_Submitter, str | None]:
    return {(name, number): _find_group(name, number, roster) for name, number in submitters}


def _find_group(name: str, number: str, roster: Roster) -> str | None:
    """Match a team by its name, and a student by id.

    A group id, or a participant number of another assignment, can equal some student's id by
    coincidence, so an id matches only if `name` has a word of that student's name.
    """
    if group := roster.find_group(name):
        return group
    student = roster.find_student(number)
    words = set(split_words(name))
    if student and (words == {"participant"} or words.intersection(split_words(student.name))):
        return student.group
    return None


def _name_groups(files: dict[_Submitter, list[ArchiveEntry]]) -> dict[_Submitter, str | None]:
    """Name each group by NAME. Moodle 4.0 repeats a team's files, as `GROUP-STUDENT`."""
    namesakes = map_reduce(files, lambda submitter: submitter[0])
    groups: dict[_Submitter, str | None] = {
        (name, number): name
        if len(namesakes[name]) == 1
        else create_personal_group_name(name, number)
        for name, number in files
    }
    teams = map_reduce(
        (submitter for submitter in files if "-" in submitter[0]),
        lambda s: (s[0].partition("-")[0], *((entry.name, entry.size) for entry in files[s])),
    )
    for members in teams.values():
        if len(members) > 1:
            prefix = "".join(longest_common_prefix(name for name, _ in members))
            groups |= dict.fromkeys(members, prefix.rpartition("-")[0])
    return groups
