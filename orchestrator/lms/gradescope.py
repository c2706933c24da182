"""Gradescope: `submission_metadata.yml`, and a directory `submission_ID/` per submission."""

import re
from collections.abc import Iterator
from datetime import datetime, tzinfo

import msgspec
import yaml
from more_itertools import map_reduce
from msgspec import Struct, field
from msgspec.structs import replace

from orchestrator.errors import UserError
from orchestrator.lms.download import Attempt, Download, ParsedItems, Unmatched
from orchestrator.lms.roster import Roster, create_personal_group_name
from orchestrator.submissions.archives import ArchiveEntry

MAX_METADATA_BYTES = 200 << 20  # the file includes the autograder's output for every attempt
_METADATA_FILE = "submission_metadata.yml"
# A submission's key, or a line of its `:submitters:` or `:created_at:`. Nothing else is parsed,
# because it is large, has Ruby tags, and contains the students' own output.
_METADATA_PATTERN = re.compile(
    rb"^(?:[\"']?submission_\w+[\"']?:.*"
    rb"|  :(?:submitters|created_at):.*(?:\n(?:  -|   ).*)*)",
    re.MULTILINE,
)


class _Submitter(Struct):
    name: str = field(name=":name", default="")
    sid: str = field(name=":sid", default="")
    email: str = field(name=":email", default="")


class _Metadata(Struct):
    submitters: list[_Submitter] = field(name=":submitters", default_factory=list)
    created_at: str = field(name=":created_at", default="")


def matches_entry(name: str) -> bool:
    return name == _METADATA_FILE


def parse_download(download: Download) -> ParsedItems:
    entries = map_reduce(download.entries, lambda entry: entry.name.partition("/")[0])
    for key, metadata in _read_metadata(entries.pop(_METADATA_FILE)[0]).items():
        label = f"{key} ({', '.join(submitter.name for submitter in metadata.submitters)})"
        files = [replace(e, name=e.name.removeprefix(f"{key}/")) for e in entries.pop(key, [])]
        groups = set()
        for group in _iter_groups(label, metadata.submitters, download.roster):
            if isinstance(group, Unmatched):
                yield group
            else:
                groups.add(group)
        if len(groups) == 1:
            time = _parse_time(key, metadata.created_at, download.timezone)
            sequence_number = time.timestamp() if time else None
            yield Attempt(label, groups.pop(), files, time, sequence_number=sequence_number)
        elif groups:
            yield Unmatched(label, f"its submitters are in the groups {', '.join(sorted(groups))}")
    for name in entries:
        yield Unmatched(name, f"it is not in {_METADATA_FILE}")


def _read_metadata(entry: ArchiveEntry) -> dict[str, _Metadata]:
    if entry.size > MAX_METADATA_BYTES:
        raise UserError(f"{_METADATA_FILE} exceeds the limit of {MAX_METADATA_BYTES >> 20} MiB")
    text = b"\n".join(_METADATA_PATTERN.findall(entry.read_content()))
    try:
        # BaseLoader keeps every scalar a string, so an id keeps its leading zeros.
        return msgspec.convert(yaml.load(text, yaml.BaseLoader), dict[str, _Metadata])
    except (yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
        raise UserError(f"{_METADATA_FILE} is invalid: {error}") from None


def _iter_groups(
    label: str, submitters: list[_Submitter], roster: Roster | None
) -> Iterator[str | Unmatched]:
    if not submitters:
        yield Unmatched(label, "it has no submitter")
    elif roster is None:
        names = sorted(create_personal_group_name(each.name, each.sid) for each in submitters)
        yield "+".join(names).encode()[:150].decode(errors="ignore")
    else:
        for each in submitters:
            student = roster.find_student(each.sid) or roster.find_student(each.email)
            reason = f"the id {each.sid or each.email} of {each.name} is not on the roster"
            yield student.group if student else Unmatched(label, reason)


def _parse_time(key: str, text: str, timezone: tzinfo | None) -> datetime | None:
    if not text:
        return None
    try:
        time = datetime.fromisoformat(re.sub(r" (?=Z|[-+])", "", text))
    except ValueError:
        raise UserError(f"{_METADATA_FILE}: {key} has the invalid time {text!r}") from None
    return time if time.tzinfo else time.replace(tzinfo=timezone).astimezone(timezone)
