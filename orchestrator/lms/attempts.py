"""Reads an attempt's files under the limits on one submission."""

from collections import Counter

from msgspec import Struct

from orchestrator.lms.download import Attempt
from orchestrator.submissions.build_spec import Files
from orchestrator.submissions.loader import read_listed_files
from orchestrator.submissions.paths import check_paths


class AttemptFiles(Struct, frozen=True):
    files: Files
    renames: dict[str, str]  # the new name, by the name in the download


def read_attempt(attempt: Attempt) -> AttemptFiles:
    """Read `attempt` and undo the LMS's renaming, or raise `InvalidSubmissionError`.

    A file keeps its name if its original name is taken, or if another file refers to it.
    """
    files, renames = read_listed_files(lambda: attempt.entries), {}
    name_counts = Counter(attempt.original_names.values())
    for name, original_name in attempt.original_names.items():
        if name == original_name or name_counts[original_name] > 1:
            continue
        is_referenced = any(name.encode() in files[other] for other in files if other != name)
        if name in files and original_name not in files and not is_referenced:
            files[original_name] = files.pop(name)
        if name not in files and original_name in files:  # the loader also restores some names
            renames[name] = original_name
    check_paths(files)
    return AttemptFiles(files, renames)
