"""Lists the entries of a bulk download, and defines what a format module makes of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, tzinfo
from itertools import islice
from pathlib import Path

from more_itertools import longest_common_prefix
from msgspec import Struct
from msgspec.structs import replace

from orchestrator.errors import InvalidSubmissionError, UserError
from orchestrator.lms.roster import Roster
from orchestrator.submissions.archives import (
    ARCHIVE_ERRORS,
    ArchiveEntry,
    list_directory_entries,
    list_zip_entries,
)
from orchestrator.submissions.loader import IGNORED_FILE_PATTERN
from orchestrator.submissions.paths import normalize_path

MAX_DOWNLOAD_ENTRIES = 1_000_000


class Download(Struct, frozen=True):
    """The input of a format module."""

    entries: list[ArchiveEntry]  # no content is read until `read_content` is called
    roster: Roster | None = None
    timezone: tzinfo | None = None  # of a time without an offset; None is the host's


class Attempt(Struct):
    """One set of files that a student or a team submitted."""

    label: str  # identifies the attempt in the download, for messages
    group: str
    entries: list[ArchiveEntry] = []  # named relative to the submission
    submitted_at: datetime | None = None
    is_late: bool = False  # as marked by the LMS
    sequence_number: float | None = None  # larger is newer; None if the order is unknown
    original_names: dict[str, str] = {}  # by entry name, where the LMS may have renamed a file


class Unmatched(Struct, frozen=True):
    """An entry or an attempt that is not imported."""

    label: str
    reason: str


ParsedItems = Iterator[Attempt | Unmatched]


def is_ignored_path(path: str) -> bool:
    return any(map(IGNORED_FILE_PATTERN.fullmatch, path.split("/")))


def find_wrapper_directory(entries: list[ArchiveEntry]) -> str:
    """Return the directories that contain every entry, with a trailing slash, or else ""."""
    components = longest_common_prefix(entry.name.split("/")[:-1] for entry in entries)
    return "".join(f"{component}/" for component in components)


def create_unknown_id(label: str, student_id: str) -> Unmatched:
    return Unmatched(label, f"the id {student_id} is not on the roster")


@contextmanager
def open_download(path: Path) -> Iterator[list[ArchiveEntry]]:
    """Yield the entries of a zip or a directory. Any error in reading it raises `UserError`."""
    if path.is_dir():
        entries = list_directory_entries(path, lambda directory: is_ignored_path(directory.name))
        yield _collect_entries(path, entries)
        return
    with _translate_errors(path):
        stream = path.open("rb")
    with stream:
        yield _collect_entries(path, list_zip_entries(stream))


def _collect_entries(path: Path, entries: Iterator[ArchiveEntry]) -> list[ArchiveEntry]:
    def guard_reader(read_content: Callable[[], bytes]) -> Callable[[], bytes]:
        return _translate_errors(path)(read_content)

    with _translate_errors(path):
        listed_entries = list(islice(entries, MAX_DOWNLOAD_ENTRIES + 1))
    if len(listed_entries) > MAX_DOWNLOAD_ENTRIES:
        raise UserError(f"{path} has more than the limit of {MAX_DOWNLOAD_ENTRIES:,} entries")
    renamed_entries = (replace(e, name=normalize_path(e.name)) for e in listed_entries)
    return [
        replace(entry, read_content=guard_reader(entry.read_content))
        for entry in sorted(renamed_entries, key=lambda entry: entry.name)
        if not is_ignored_path(entry.name)
    ]


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    """Raise `UserError`, so that the loader does not attribute the error to one submission."""
    try:
        yield
    except (*ARCHIVE_ERRORS, InvalidSubmissionError) as error:
        if isinstance(error, OSError) and error.filename:
            raise UserError(f"cannot read {error.filename}: {error.strerror}") from None
        raise UserError(
            f"{path} is not a complete zip file ({error}); download it again, or pass a directory"
        ) from None
