"""Any other LMS: staff's regular expression, with the named groups `id` and `file`."""

import re
from collections import defaultdict

from msgspec.structs import replace

from orchestrator.errors import UserError
from orchestrator.lms.download import Attempt, Download, ParsedItems, Unmatched, create_unknown_id
from orchestrator.submissions.archives import ArchiveEntry


def parse_download(download: Download, pattern_text: str) -> ParsedItems:
    pattern = _compile_pattern(pattern_text)
    files_by_id: dict[str, list[ArchiveEntry]] = defaultdict(list)
    for entry in download.entries:
        match = pattern.search(entry.name)
        if match and match["id"] and match["file"]:
            files_by_id[match["id"]].append(replace(entry, name=match["file"]))
        else:
            yield Unmatched(entry.name, "it does not match --pattern")
    for key, files in files_by_id.items():
        label = f"{key} ({', '.join(entry.name for entry in files[:3])})"
        if len({entry.name for entry in files}) < len(files):
            yield Unmatched(label, "two entries have the same id and file; keep one attempt")
        elif group := download.roster.find_group_by_key(key) if download.roster else key:
            yield Attempt(label, group, files)
        else:
            yield create_unknown_id(label, key)


def _compile_pattern(text: str) -> re.Pattern[str]:
    try:
        pattern = re.compile(text)
    except re.error as error:
        raise UserError(f"--pattern {text!r} is not a regular expression: {error}") from None
    if not {"id", "file"} <= pattern.groupindex.keys():
        raise UserError(r"--pattern needs the groups id and file, like '(?P<id>\d+)_(?P<file>.+)'")
    return pattern
